// The for_each and prefetch variants of transform. Each thread loads, computes and stores one item at a time, so they
// work for any iterators and item types.
#pragma once

#include <cstdint>
#include <type_traits>

#include <lockstep/call/count.cuh>
#include <lockstep/common/staging.cuh>
#include <lockstep/transform/job.cuh>

namespace lockstep::detail {

// A deferred count usually comes from the previous kernel, so its transform is a programmatic dependent launch and must
// wait before reading it.
template <class Count>
__device__ std::int64_t read_when_ready(Count& count) {
  if constexpr (!std::is_same_v<Count, immediate_count>) simt::wait_for_previous_kernel();
  return count.read();
}

// Calls visit(first, size) for this block's tiles. There is a block for each tile, unless the count is deferred.
template <class Visit>
__device__ void for_each_tile(std::int64_t n, int tile_size, Visit visit) {
#pragma unroll 1
  for (std::int64_t first = std::int64_t{blockIdx.x} * tile_size; first < n;
       first += std::int64_t{gridDim.x} * tile_size) {
    visit(first, static_cast<int>(smaller<std::int64_t>(n - first, tile_size)));
  }
}

inline namespace LOCKSTEP_DETAIL_BUILD {

// An output may alias an input, so the compiler cannot move an item's loads above the previous item's stores.
// Prefetching the tile hides that latency.
template <int Threads, bool Prefetches, class Job, class Count>
__global__ void __launch_bounds__(Threads) plain_transform_kernel(Job job, Count count, int items) {
  for_each_tile(read_when_ready(count), Threads * items, [&](std::int64_t first, int size) {
    if constexpr (Prefetches) {
      for_each_range(typename Job::each_input{}, [&](auto which) { prefetch_items(job.input(which), first, size); });
    }
#pragma unroll 1
    for (int i = static_cast<int>(threadIdx.x); i < size; i += Threads) job.apply_at(first + i);
  });
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
