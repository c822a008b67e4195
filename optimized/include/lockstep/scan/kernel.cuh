// The pipelined scan kernel: a single-pass scan of any size with decoupled look-back. One wave of persistent blocks
// takes tile indices (tickets) from an atomic counter. A tile waits only for lower tiles, whose blocks have started, so
// the scan finishes however few blocks are resident.
//
// To saturate memory bandwidth, a block keeps several tiles in flight. A tile takes three steps of the block's loop:
//   1. Load the tile, and reduce it.
//   2. Publish its aggregate.
//   3. Look back for its exclusive prefix, scan it, and store it.
// Between the steps a tile waits in registers, while later tiles are prefetched into L2. So a block needs little shared
// memory, and can start beside other kernels.
//
// Warps are specialised. The first, the leader, holds no items: it takes tickets, publishes aggregates and looks back.
// The workers wait for the leader but not for each other, so one's loads overlap another's arithmetic.
#pragma once

#include <cstddef>
#include <cstdint>

#include <lockstep/scan/look_back.cuh>
#include <lockstep/scan/register_buffer.cuh>
#include <lockstep/scan/tile.cuh>
#include <lockstep/scan/tile_state.cuh>

namespace lockstep::detail {

// The most shared memory that a default block uses for tiles. It can then start beside another kernel's block that
// holds 200 KiB.
inline constexpr int scan_shared_bytes = 25 * 1024;

template <int Warps, class Job>
struct alignas(16) scan_shared {
  // With a second buffer, a warp loads its next warp tile while it stores the current one.
  static constexpr int buffers_for_each_warp = 2 * Warps * Job::buffer_bytes <= scan_shared_bytes ? 2 : 1;

  // The leader and the workers talk through these, alternating by step. Two are enough, since no warp is ever more than
  // one step ahead of another.
  struct mailbox {
    // Written by the leader.
    std::int64_t next_tile, tile_to_write;
    words_of<typename Job::prefix> before[Warps];  // the exclusive prefix of each warp tile in tile_to_write
    // Written by the workers.
    words_of<typename Job::carry> warp_totals[Warps];
    unsigned totals_written;  // a running count over all steps that used this mailbox
  } mailboxes[2];
  std::int64_t items;
  unsigned leader_steps;
  alignas(16) unsigned char buffers[Warps][buffers_for_each_warp][Job::buffer_bytes];
};

template <int Warps, class Job>
class scanning_block {
  using carry = typename Job::carry;
  using prefix = typename Job::prefix;
  using shared_type = scan_shared<Warps, Job>;
  static constexpr int warp_items = 32 * Job::items, tile_items = Warps * warp_items;

 public:
  __device__ scanning_block(Job& job, std::int64_t n, scan_tile_state* tile_state)
      : job_(job),
        shared_(simt::shared<shared_type>()),
        tile_state_(tile_state),
        n_(n),
        tiles_(divide_up<std::int64_t>(n, tile_items)) {}

  __device__ void run() {
    // The shuffle tells the compiler that the value is warp-uniform.
    const int own = __shfl_sync(all_lanes, warp::index(), 0) - 1;
    if (threadIdx.x == 0) {
      shared_.mailboxes[1].next_tile = take_ticket();
      shared_.items = n_;
      shared_.mailboxes[0].totals_written = shared_.mailboxes[1].totals_written = shared_.leader_steps = 0;
    }
    if (own >= 0) {
      for (auto& buffer : shared_.buffers[own]) register_buffer<held_bytes_of<Job>>::clear(buffer);
    }
    __syncthreads();
    if (own < 0) {
      run_leader(shared_.mailboxes[1].next_tile);
    } else {
      run_worker(shared_.mailboxes[1].next_tile, own);
    }
  }

 private:
  // A tile index of `tiles_` or more means no tile. A block runs two more steps after it loads its last tile, to drain
  // the pipeline.
  static constexpr int steps_to_drain = 2;

  // With wide accumulators the leader's loop is the bottleneck, so it does its other work while the look-back's loads
  // are in flight.
  __device__ void run_leader(std::int64_t first_tile) {
    // A wave is about 10 groups of tiles.
    scan_look_back<carry, prefix, std::int64_t, groups_at_once<carry>(10, 80)> look_back(tile_state_->records<carry>(),
                                                                                         job_.overwrites_input());
    struct held_tile {
      std::int64_t index;
      words_of<carry> earlier_warps{};  // in lane w, the total of warp tiles [0, w)
    };
    held_tile newest{first_tile}, waiting{tiles_}, oldest{tiles_};
#pragma unroll 1
    for (unsigned step = 0, idle_steps = 0; idle_steps < steps_to_drain; ++step) {
      const auto& previous_mailbox = shared_.mailboxes[(step + 1) % 2];
      while (!has_reached(previous_mailbox.totals_written, (step + 1) / 2 * Warps)) simt::pause();

      // Issue the look-back's loads and the atomic for the next ticket.
      const bool looks_back = oldest.index < tiles_ && oldest.index > 0;
      auto reading = look_back.start_reading(looks_back ? oldest.index : -1);
      std::int64_t next_tile = tiles_;
      if (newest.index < tiles_ && warp::lane() == 0) next_tile = take_ticket();

      // Publish the aggregate of the tile that the workers reduced in the previous step.
      if (waiting.index < tiles_) {
        const int active = active_warps(waiting.index);
        const words_of<carry> totals = scan_warp_totals(job_, previous_mailbox.warp_totals, active);
        look_back.publish(waiting.index, warp::shuffle(totals, active - 1));
        waiting.earlier_warps = warp::shuffle_up(totals, 1);
      }
      if (newest.index < tiles_) {
        prefetch_after(newest.index);
      } else {
        ++idle_steps;
      }

      // Tell the workers which tile to store in this step, with its prefixes, and which to load for the next.
      auto& mailbox = shared_.mailboxes[step % 2];
      maybe<prefix> before;
      if (looks_back)
        before = {warp::shuffle(look_back.exclusive_prefix(oldest.index, reading, job_.combine), 0), true};
      if (oldest.index < tiles_ && warp::lane() < active_warps(oldest.index)) {
        if (warp::lane() > 0) before.append(oldest.earlier_warps.value(), job_.combine);
        mailbox.before[warp::lane()] = before.words;
      }
      if (warp::lane() == 0) mailbox.next_tile = next_tile, mailbox.tile_to_write = oldest.index;
      __syncwarp();
      if (warp::lane() == 0)
        simt::atomic_store<simt::order::release, simt::scope::block>(&shared_.leader_steps, step + 1);
      oldest = waiting, waiting = newest, newest = {__shfl_sync(all_lanes, next_tile, 0)};
    }
  }

  // This warp handles warp tile number `own` of each tile.
  __device__ void run_worker(std::int64_t first_tile, int own) {
    constexpr int buffers = shared_type::buffers_for_each_warp;
    // Workers have no register to spare, so they read the count from shared memory each time.
    const auto has_warp_tile = [&](std::int64_t tile) { return (tile * Warps + own) * warp_items < shared_.items; };
    const auto warp_tile_of = [&](std::int64_t tile, unsigned step) {
      const std::int64_t first = (tile * Warps + own) * warp_items, n = shared_.items;
      return scan_warp_tile<Job::items>{first, n, static_cast<int>(smaller<std::int64_t>(n - first, warp_items)),
                                        shared_.buffers[own][step % buffers]};
    };
    copy_batches copies;
    const auto fetch = [&](std::int64_t tile, unsigned step) {
      if (has_warp_tile(tile)) job_.fetch(warp_tile_of(tile, step), copies);
    };

    std::int64_t newest_tile = first_tile;
    reduced_warp_tile<carry, Job::items> newest, waiting, oldest;
    register_buffer<held_bytes_of<Job>> held_in_even_steps, held_in_odd_steps;
    if constexpr (buffers == 2) fetch(first_tile, 0);
#pragma unroll 1
    for (unsigned step = 0, idle_steps = 0; idle_steps < steps_to_drain; ++step) {
      auto& mailbox = shared_.mailboxes[step % 2];
      if (newest_tile * tile_items >= shared_.items) ++idle_steps;
      if constexpr (buffers == 1) fetch(newest_tile, step);
      copies.wait_for_all();
      oldest = waiting, waiting = newest, newest = {};
      if (has_warp_tile(newest_tile)) newest.reduce(job_, warp_tile_of(newest_tile, step), mailbox.warp_totals[own]);
      __syncwarp();
      if (warp::lane() == 0) simt::atomic_add<simt::order::release, simt::scope::block>(&mailbox.totals_written, 1);

      // Move the newest warp tile from shared memory to registers, and the oldest one back.
      if (step % 2 == 0) {
        held_in_even_steps.swap_with(shared_.buffers[own][0]);
      } else {
        held_in_odd_steps.swap_with(shared_.buffers[own][1 % buffers]);
      }

      // Sleep, since spinning would take issue slots from the leader.
      while (!has_reached(shared_.leader_steps, step + 1)) __nanosleep(150);
      if constexpr (buffers == 2) fetch(mailbox.next_tile, step + 1);
      if (const std::int64_t tile = mailbox.tile_to_write; has_warp_tile(tile)) {
        oldest.store(job_, warp_tile_of(tile, step), maybe<prefix>{mailbox.before[own], tile > 0 || own > 0});
      }
      newest_tile = mailbox.next_tile;
    }
  }

  // Called by a whole warp. Whether a rising counter, which may wrap around, has reached `least`. It is an acquire
  // load.
  __device__ static bool has_reached(const unsigned& counter, unsigned least) {
    const auto is_enough = [&](unsigned seen) { return static_cast<int>(seen - least) >= 0; };
    const bool reached =
        warp::lane() == 0 && is_enough(simt::atomic_load<simt::order::acquire, simt::scope::block>(&counter));
    __syncwarp();
    return __any_sync(all_lanes, reached);
  }

  // Called by thread 0. Adding threadIdx.x hides from ptxas that the address is warp-uniform. It would otherwise
  // aggregate the atomic across the warp with a shuffle, which waits for the ticket before the look-back's loads can
  // issue.
  [[nodiscard]] __device__ std::int64_t take_ticket() const {
    return static_cast<std::int64_t>(simt::atomic_add(&tile_state_->counters.tickets + threadIdx.x, 1));
  }

  [[nodiscard]] __device__ int size_of(std::int64_t tile) const {
    return static_cast<int>(smaller<std::int64_t>(n_ - tile * tile_items, tile_items));
  }

  [[nodiscard]] __device__ int active_warps(std::int64_t tile) const { return divide_up(size_of(tile), warp_items); }

  // Prefetches half a wave ahead, for whichever block gets that tile. Any further, and the lines are evicted from L2
  // before they are used.
  __device__ void prefetch_after(std::int64_t tile) const {
    if (const std::int64_t later = tile + gridDim.x / 2; later < tiles_)
      job_.prefetch(later * tile_items, size_of(later));
    // The streaming input has also evicted the cleared aggregates from L2.
    if (const std::int64_t later = tile + 2 * gridDim.x; tile % 32 == 0 && later + 32 <= tiles_) {
      prefetch_to_l2(tile_state_->records<carry>() + later, 32 * sizeof(published<carry>), warp::lane(), 32);
    }
  }

  Job& job_;
  shared_type& shared_;
  scan_tile_state* tile_state_;
  std::int64_t n_, tiles_;
};

inline namespace LOCKSTEP_DETAIL_BUILD {

// The first `known_items` may be prefetched before the count is read. Counts below `min_items` are left to the one-wave
// kernel.
template <int Warps, int Blocks, class Job>
__global__ void __launch_bounds__(32 * (Warps + 1), resident_blocks_bound(32 * (Warps + 1), Blocks))
    scan_kernel(Job job, std::int64_t known_items, std::int64_t min_items, scan_tile_state* tile_state) {
  // Prefetch the first wave's items while the previous kernel clears the tile state.
  constexpr int tile_items = Warps * 32 * Job::items;
  const std::int64_t first = std::int64_t{blockIdx.x} * tile_items;
  if (first < known_items)
    job.prefetch(first, static_cast<int>(smaller<std::int64_t>(known_items - first, tile_items)));
  simt::wait_for_previous_kernel();
  const std::int64_t n = tile_state->items;
  if (n < min_items) return;
  if (first < n) scanning_block<Warps, Job>(job, n, tile_state).run();
  if (n == 0 && blockIdx.x == 0 && threadIdx.x == 0) job.finish_empty();
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
