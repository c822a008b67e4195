// A scan whose tiles are all resident at once: one cooperative launch, with a block for each. They meet once, so their
// records need no clearing. At these sizes every instruction shows in the time, so the code is straight, and 32-bit.
#pragma once

#include <cooperative_groups.h>

#include <cstddef>

#include <lockstep/scan/look_back.cuh>
#include <lockstep/scan/tile.cuh>

namespace lockstep::detail {

template <int Threads, class Job>
struct alignas(16) one_wave_shared {
  words_of<typename Job::prefix> earlier_tiles;
  words_of<typename Job::carry> warp_totals[Threads / 32];
  alignas(16) unsigned char buffers[Threads / 32][Job::buffer_bytes];

  static constexpr std::size_t bytes_for(int warps) {
    return sizeof(one_wave_shared) - std::size_t{Job::buffer_bytes} * (Threads / 32 - warps);
  }
};

inline namespace LOCKSTEP_DETAIL_BUILD {

// `warps` is for an immediate count.
template <int Threads, int Blocks, class Job, class Count>
__global__ void __launch_bounds__(Threads, Blocks)
    one_wave_scan_kernel(int warps, scan_limits limits, scan_record<typename Job::carry>* records, Count count,
                         Job job) {
  constexpr int warp_items = 32 * Job::items;
  auto& shared = simt::shared<one_wave_shared<Threads, Job>>();
  const auto n = static_cast<int>(count.read());
  const auto stretches = static_cast<int>((n + warp_items - 1U) / warp_items);
  if (count.is_deferred()) warps = limits.warps_for(stretches);

  // The shuffle tells the compiler that a warp's lanes branch together on this.
  const int tile = static_cast<int>(blockIdx.x), own = __shfl_sync(all_lanes, warp::index(), 0);
  const int busy_warps = smaller(stretches - tile * warps, warps), first = (tile * warps + own) * warp_items;
  const scan_stretch<Job::items> stretch{first, n, smaller(n - first, warp_items), shared.buffers[own]};
  const bool is_busy = own < busy_warps;

  summed_tile<typename Job::carry> summed;
  if (is_busy) {
    copy_batches copies;
    job.fetch(stretch, copies);
    copies.wait_for_all();
    summed.sum_up(job, stretch, shared.warp_totals[own]);
  }
  __syncthreads();

  scan_look_back<typename Job::carry, typename Job::prefix, false> look_back(records, false);
  if (is_busy) {
    const auto total = summed.add_up_warps(job, shared.warp_totals, busy_warps, own);
    if (own == 0 && stretches > warps) look_back.publish(tile, total);
  }
  // By now every block has read its items and the count, so those may be overwritten.
  if (gridDim.x > 1) cooperative_groups::this_grid().sync();
  if (n == 0 && tile == 0 && threadIdx.x == 0) job.finish_empty();

  // One warp reads the records. If all did, they would queue for the same few lines of L2.
  maybe<typename Job::prefix> before;
  if (tile > 0 && busy_warps > 0) {
    if (own == 0) {
      const auto found = look_back.all_before(tile, job.combine);
      if (warp::lane() == 0) shared.earlier_tiles = found;
    }
    __syncthreads();
    before = {shared.earlier_tiles, true};
  }
  if (is_busy) summed.store(job, stretch, own, before);
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
