// The one-wave scan kernel, for inputs so small that all tiles are resident at once on an idle GPU. Each block scans
// one tile:
//   1. Take a tile index (a ticket) from an atomic counter, so that a tile waits only for blocks that have started.
//   2. Load and reduce the tile. Meanwhile the block with tile 0 clears the aggregates in scratch.
//   3. Publish the aggregate, and look back for the exclusive prefix.
//   4. Scan and store the tile.
// At these sizes every instruction adds to the latency, so the kernel has no loop over tiles and uses 32-bit indices.
#pragma once

#include <cstddef>

#include <lockstep/call/counters.cuh>
#include <lockstep/scan/look_back.cuh>
#include <lockstep/scan/tile.cuh>
#include <lockstep/scan/tile_state.cuh>

namespace lockstep::detail {

// The driver starts a block only on a multiprocessor whose shared-memory carveout would hold the kernel's full
// occupancy. At this size that is 100 KiB on Hopper. One more warp would need 132 KiB, which fewer concurrent kernels
// have configured.
inline constexpr int one_wave_shared_bytes = 22 * 1024;

// Chooses the number of warps in a tile. It depends on the real count and never on a capacity, so a deferred count
// gives the same bits as an immediate one.
struct one_wave_limits {
  int min_warps, max_warps, multiprocessors, max_warp_tiles;

  // Uses one tile if that holds everything, and otherwise the same number of tiles on each multiprocessor.
  [[nodiscard]] __host__ __device__ int warps_for(int warp_tiles) const {
    if (warp_tiles <= max_warps) return larger(warp_tiles, min_warps);
    return larger(divide_up(warp_tiles, spread(warp_tiles)), min_warps);
  }

  // An upper bound on the tiles for any count up to this many warp tiles.
  [[nodiscard]] int max_tiles(int warp_tiles) const {
    return warp_tiles <= max_warps ? 1 : smaller(divide_up(warp_tiles, min_warps), spread(warp_tiles));
  }

 private:
  // A wave is up to three tiles for each multiprocessor.
  [[nodiscard]] __host__ __device__ int spread(int warp_tiles) const {
    const int one_each = max_warps * multiprocessors;
    return (warp_tiles > 2 * one_each ? 3 : warp_tiles > one_each ? 2 : 1) * multiprocessors;
  }
};

// A value of launch_counters::tickets. The low half counts the blocks that have taken a ticket, and is 0 between
// kernels. The high half is an epoch: it counts the kernels that have used these counters.
struct tile_ticket {
  std::uint64_t value;

  [[nodiscard]] __device__ int tile() const { return static_cast<int>(value & UINT32_MAX); }
  [[nodiscard]] __device__ std::uint64_t first_of_next_kernel() const { return (value | UINT32_MAX) + 1; }
};

template <int Warps, class Job>
struct alignas(16) one_wave_shared {
  tile_ticket ticket;
  words_of<typename Job::prefix> earlier_tiles;
  words_of<typename Job::carry> warp_totals[Warps];
  alignas(16) unsigned char buffers[Warps][Job::buffer_bytes];

  static constexpr std::size_t bytes_for(int warps) {
    return sizeof(one_wave_shared) - std::size_t{Job::buffer_bytes} * (Warps - warps);
  }
};

// Called by a whole warp, which may then use the aggregates. Tile 0 clears them, and signals that by setting `cleared`
// to the next epoch. The last tile resets the tickets for the next kernel.
template <class Carry>
__device__ void wait_for_cleared_records(published<Carry>* records, int tiles, tile_ticket ticket,
                                         launch_counters& counters) {
  const auto next_kernel = static_cast<std::uint32_t>(ticket.first_of_next_kernel() >> 32);
  if (ticket.tile() == 0) {
    clear_sectors<int>(records, tiles * int{sizeof(*records)}, warp::lane(), 32);
    __syncwarp();
    if (warp::lane() == 0) simt::atomic_store<simt::order::release>(&counters.cleared, next_kernel);
  } else if (warp::lane() == 0) {
    if (ticket.tile() == tiles - 1) simt::atomic_store(&counters.tickets, ticket.first_of_next_kernel());
    while (simt::atomic_load<simt::order::acquire>(&counters.cleared) != next_kernel) simt::pause();
  }
  __syncwarp();
}

// What the host has worked out for one launch.
struct one_wave_launch {
  int warps, tiles;  // for an immediate count
  one_wave_limits limits;
  // With no_slot, the counters and the count are in the tile state, where the previous kernel put them.
  int slot;
  scan_tile_state* tile_state;  // null if the capacity is one tile
};

inline namespace LOCKSTEP_DETAIL_BUILD {

// If there may be several tiles, a block has one extra warp, which holds no items and does the look-back.
template <int Warps, int Blocks, class Job, class Count>
__global__ void __launch_bounds__(32 * (Warps + 1), resident_blocks_bound(32 * (Warps + 1), Blocks))
    one_wave_scan_kernel(one_wave_launch launch, Count count, Job job) {
  using carry = typename Job::carry;
  constexpr int warp_items = 32 * Job::items;
  auto& shared = simt::shared<one_wave_shared<Warps, Job>>();

  // The grid is sized for the capacity. Blocks that the real count does not need exit at once.
  const bool follows_clearing = launch.tile_state != nullptr && launch.slot == no_slot;
  if (follows_clearing) {
    simt::let_next_kernel_start();
    simt::wait_for_previous_kernel();
  }
  const std::int64_t all_items = follows_clearing && count.is_deferred() ? launch.tile_state->items : count.read();
  if (all_items > std::int64_t{launch.limits.max_warp_tiles} * warp_items) return;  // left to the pipelined kernel
  const auto n = static_cast<int>(all_items);
  const auto warp_tiles = static_cast<int>((n + warp_items - 1U) / warp_items);
  int warps = launch.warps, tiles = launch.tiles;
  if (count.is_deferred()) {
    warps = launch.limits.warps_for(warp_tiles);
    tiles = warp_tiles <= warps ? 1 : divide_up(warp_tiles, warps);
    if (static_cast<int>(blockIdx.x) >= tiles) return;
  }

  // 1. Take a ticket. Meanwhile prefetch tile blockIdx.x, so that every tile is on its way to L2, whichever block gets
  // it. The shuffle tells the compiler that `own` is warp-uniform.
  const int own = __shfl_sync(all_lanes, warp::index(), 0);
  const bool looks_back = tiles > 1 && own == static_cast<int>(blockDim.x / 32) - 1;
  const auto counters = [&]() -> auto& {
    return follows_clearing ? launch.tile_state->counters : counters_in(launch.slot);
  };
  tile_ticket ticket{};
  if (tiles > 1) {
    if (looks_back && warp::lane() == 0) shared.ticket = {simt::atomic_add(&counters().tickets, 1)};
    const int guess = static_cast<int>(blockIdx.x) * warps * warp_items;
    job.prefetch(guess, smaller(n - guess, warps * warp_items));
    __syncthreads();
    ticket = shared.ticket;
  }
  const int tile = __shfl_sync(all_lanes, ticket.tile(), 0);
  const int active_warps = smaller(warp_tiles - tile * warps, warps), first = (tile * warps + own) * warp_items;
  const bool is_active = own < active_warps;
  const scan_warp_tile<Job::items> warp_tile{first, n, smaller(n - first, warp_items),
                                             shared.buffers[is_active ? own : 0]};

  // 2. Load and reduce.
  reduced_warp_tile<carry, Job::items> reduced;
  if (is_active) {
    copy_batches copies;
    job.fetch(warp_tile, copies);
    copies.wait_for_all();
    reduced.reduce(job, warp_tile, shared.warp_totals[own]);
  } else if (looks_back) {
    wait_for_cleared_records(launch.tile_state->template records<carry>(), tiles, ticket, counters());
  }
  __syncthreads();
  // Every warp scans the warp totals redundantly, which saves a barrier.
  const words_of<carry> totals = scan_warp_totals(job, shared.warp_totals, active_warps);
  const words_of<carry> earlier_warps = warp::shuffle(totals, larger(own, 1) - 1);

  // 3. Look back.
  if (looks_back) {
    // A wave is up to 13 groups of tiles.
    scan_look_back<carry, typename Job::prefix, int, groups_at_once<carry>(13, 52)> look_back(
        launch.tile_state->template records<carry>(), job.overwrites_input());
    look_back.publish(tile, warp::shuffle(totals, active_warps - 1));
    if (tile > 0) {
      auto reading = look_back.start_reading(tile);
      const auto found = look_back.exclusive_prefix(tile, reading, job.combine);
      if (warp::lane() == 0) shared.earlier_tiles = found;
    }
  }
  // 4. Scan and store.
  maybe<typename Job::prefix> before;
  if (tile > 0) {
    __syncthreads();
    before = {shared.earlier_tiles, true};
  }

  if (is_active) {
    if (own > 0) before.append(earlier_warps.value(), job.combine);
    reduced.store(job, warp_tile, before);
  }
  if (n == 0 && threadIdx.x == 0) job.finish_empty();
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
