// The first kernel of a segmented sort or top-k. Each warp reads the bounds of 32 segments at a time, enqueues the long
// ones for later kernels, and sorts the short ones itself (warp_sort.cuh).
#pragma once

#include <cstdint>

#include <lockstep/call/segments.cuh>
#include <lockstep/segmented_sort/warp_sort.cuh>

namespace lockstep::detail {

inline namespace LOCKSTEP_DETAIL_BUILD {

template <class Work>
using short_segments_storage = typename warp_segment_sort<Work>::storage[tuning::warp_sort_threads / 32];

// `Work` has what warp_segment_sort needs, and two functions that a whole warp calls with one segment in each lane:
//   enqueue_long(number, segment, is_long)    passes the long segments to later kernels
//   pad_outputs(number, segment, is_short)    fills a top-k's outputs past the end of this warp's short segments
// If there are too few groups of 32 segments to fill the grid, several warps share each group.
template <class Work, class View>
__global__ void __launch_bounds__(tuning::warp_sort_threads) short_segments_kernel(Work work, View view) {
  using sorter = warp_segment_sort<Work>;
  follow_previous_kernel();
  sorter sort(work, simt::shared<short_segments_storage<Work>>()[warp::index()]);
  const std::int64_t count = view.count.read(), groups = divide_up<std::int64_t>(count, 32);
  const std::int64_t warps = std::int64_t{gridDim.x} * block::warps();
  int share_bits = 0;
  while (share_bits < 5 && groups << share_bits < warps) ++share_bits;
#pragma unroll 1
  for (std::int64_t turn = std::int64_t{blockIdx.x} * block::warps() + warp::index(); turn < groups << share_bits;
       turn += warps) {
    const std::int64_t first_number = (turn >> share_bits) * 32, number = first_number + warp::lane();
    const int share = static_cast<int>(turn) & ((1 << share_bits) - 1);
    const segment own = number < count ? view[number] : segment{};
    const bool is_long = own.size() > sorter::slots, is_own = warp::lane() >> (5 - share_bits) == share;
    if (share == 0) work.enqueue_long(number, own, is_long);
    work.pad_outputs(number, own, is_own && !is_long && number < count);
    sort(first_number, own.begin, is_own && !is_long ? static_cast<std::uint32_t>(own.size()) : 0);
  }
}

// The grid is a few waves, so that the hardware balances the load: blocks that finish early are replaced by others.
template <class Work, class View>
status launch_short_segments(const Work& work, const View& view, bool follows_kernel, const device_info& device,
                             cudaStream_t stream) {
  constexpr int warps = tuning::warp_sort_threads / 32, blocks_for_each_multiprocessor = 32;
  const std::int64_t useful =
      larger(divide_up<std::int64_t>(view.count.capacity, 32),
             smaller(view.count.capacity, view.capacity / (warp_segment_sort<Work>::slots / 4) + 1));
  const std::int64_t blocks =
      smaller<std::int64_t>(useful / warps + 1, blocks_for_each_multiprocessor * device.multiprocessors);
  return simt::launch(short_segments_kernel<Work, View>,
                      {.grid = static_cast<unsigned>(blocks),
                       .block = tuning::warp_sort_threads,
                       .shared_bytes = sizeof(short_segments_storage<Work>),
                       .stream = stream,
                       .dependent = follows_kernel},
                      work, view);
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
