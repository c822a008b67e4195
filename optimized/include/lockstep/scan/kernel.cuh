// One pass over the items, in which each thread learns the combination of all items before its own. Scans and
// selections differ only in their job, which has
//   carry, and combine(carry, carry) -> carry
//   items for each thread, and staged_bytes: the widest item that passes through shared memory
//   prefetch(first, size) and overwrites_input()
//   load(stretch) -> share, by a whole warp
//   total(share, how many items it has) -> carry
//   store(stretch, share, what comes before it), by a whole warp
//   finish_empty(), by one thread, when there are no items
#pragma once

#include <cstdint>

#include <lockstep/call/count.cuh>
#include <lockstep/scan/look_back.cuh>
#include <lockstep/scan/stretch.cuh>

namespace lockstep::detail {

// The start of the scratch. The records follow it.
struct alignas(128) scan_board {
  std::uint64_t tickets;
  // A selection may overwrite its own count, so the kernel works from this copy.
  std::int64_t items;
};

template <int Threads, class Job>
struct alignas(16) scan_shared {
  static constexpr int warps = Threads / 32;
  // Copies are quickest to whole lines.
  static constexpr int buffer_bytes = divide_up(32 * Job::items * Job::staged_bytes + staging_slack, 128) * 128;

  unsigned char buffers[warps][buffer_bytes];
  copy_barrier copying[warps];
  std::int64_t ticket, items;
  words_of<typename Job::carry> warp_totals[warps], earlier_members, earlier_groups;
};

inline namespace LOCKSTEP_DETAIL_BUILD {

// `when_known` is called once the tile waits for no other.
template <int Threads, class Job, class WhenKnown>
__device__ void scan_tile(Job& job, std::int64_t n, std::int64_t tiles, std::int64_t tile, scan_board* board,
                          WhenKnown when_known) {
  using carry = typename Job::carry;
  constexpr int warp_items = 32 * Job::items, tile_size = Threads * Job::items;
  auto& shared = simt::shared<scan_shared<Threads, Job>>();
  const int warp_index = __shfl_sync(all_lanes, warp::index(), 0);
  const auto size = static_cast<int>(smaller<std::int64_t>(n - tile * tile_size, tile_size));
  const int busy_warps = divide_up(size, warp_items);
  const bool is_busy = warp_index < busy_warps;
  const scan_stretch<Job::items> stretch{tile * tile_size + warp_index * warp_items, n,
                                         smaller(size - warp_index * warp_items, warp_items),
                                         shared.buffers[warp_index], shared.copying[warp_index]};

  // Load, and combine within the thread and the warp.
  typename Job::share share{};
  words_of<carry> earlier_lanes{};
  if (is_busy) {
    share = job.load(stretch);
    words_of<carry> total{};
    if (stretch.own_size() > 0) total = words_of<carry>::from(job.total(share, stretch.own_size()));
    total = warp::inclusive_scan(total, stretch.busy_lanes(), job.combine);
    if (warp::lane() == stretch.busy_lanes() - 1) shared.warp_totals[warp_index] = total;
    earlier_lanes = warp::from_below(total, 1);
  }
  __syncthreads();

  // Every warp combines the warps' totals for itself, which spares a barrier.
  words_of<carry> warp_totals{};
  if (warp::lane() < busy_warps) warp_totals = shared.warp_totals[warp::lane()];
  warp_totals = warp::inclusive_scan(warp_totals, busy_warps, job.combine);

  // Two warps look back side by side.
  maybe<carry> before;
  if (tiles > 1) {
    const scan_look_back<carry> look(reinterpret_cast<scan_record<carry>*>(board + 1), tiles, tile,
                                     job.overwrites_input());
    if (warp_index == 0) {
      const auto found = look.within_group(warp::from_lane(warp_totals, busy_warps - 1), job.combine);
      if (warp::lane() == 0) shared.earlier_members = found;
    } else if (warp_index == 1 && look.has_earlier_groups()) {
      const auto found = look.earlier_groups(job.combine);
      if (warp::lane() == 0) shared.earlier_groups = found;
    }
    __syncthreads();
    if (look.has_earlier_groups()) before.set(shared.earlier_groups.value());
    if (look.has_earlier_members()) before.append(shared.earlier_members.value(), job.combine);
  }
  when_known();
  if (!is_busy) return;

  if (warp_index > 0) before.append(warp::from_lane(warp_totals, warp_index - 1).value(), job.combine);
  if (warp::lane() > 0 && stretch.own_size() > 0) before.append(earlier_lanes.value(), job.combine);
  job.store(stretch, share, before);
}

// At most one wave of blocks, which draw tiles by ticket. A tile waits only for lower ones, whose blocks have started.
// Without a board there is one block, and at most one tile.
template <int Threads, int Blocks, class Job, class Count>
__global__ void __launch_bounds__(Threads, Blocks) scan_kernel(Job job, Count count, scan_board* board) {
  constexpr int tile_size = Threads * Job::items;
  auto& shared = simt::shared<scan_shared<Threads, Job>>();
  const auto draw = [&] { return static_cast<std::int64_t>(simt::atomic_add(&board->tickets, 1)); };

  // While the board is being cleared, ask for the first wave's items.
  if (board != nullptr && !count.is_deferred()) {
    const std::int64_t first = std::int64_t{blockIdx.x} * tile_size;
    job.prefetch(first, static_cast<int>(smaller<std::int64_t>(count.capacity - first, tile_size)));
  }
  simt::wait_for_previous_kernel();
  if (threadIdx.x == 0) {
    shared.items = board != nullptr ? board->items : count.read();
    shared.ticket = board != nullptr ? draw() : 0;
  }
  __syncthreads();

  const std::int64_t n = shared.items, tiles = divide_up<std::int64_t>(n, tile_size);
  if (n == 0 && threadIdx.x == 0 && shared.ticket == 0) job.finish_empty();
  for (std::int64_t tile = shared.ticket; tile < tiles; tile = shared.ticket) {
    // A ticket that is held while its block waits would hold up all later tiles, so it is drawn just after that.
    const bool takes_more = tiles > gridDim.x;
    std::int64_t next = 0;
    scan_tile<Threads>(job, n, tiles, tile, board, [&] {
      if (takes_more && threadIdx.x == 0) next = draw();
    });
    if (!takes_more) return;
    if (threadIdx.x == 0) shared.ticket = next;
    __syncthreads();
  }
}

// Clears the records that the real count needs.
template <class Count>
__global__ void clear_scan_board_kernel(Count count, int tile_size, int record_bytes, scan_board* board) {
  simt::let_next_kernel_start();
  const std::int64_t n = count.read(), first = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (first == 0) *board = {.items = n};
  // By whole sectors: reading a partly written one would wait for the rest to come from memory.
  const std::int64_t bytes = scan_records_for(divide_up<std::int64_t>(n, tile_size)) * record_bytes;
  for (std::int64_t i = first; i < divide_up<std::int64_t>(bytes, 32) * 2; i += gridDim.x * blockDim.x) {
    reinterpret_cast<uint4*>(board + 1)[i] = uint4{};
  }
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
