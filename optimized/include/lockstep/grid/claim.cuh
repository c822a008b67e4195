// Taking room in a list that the whole grid appends to.
#pragma once

#include <lockstep/common/block.cuh>

namespace lockstep::detail::warp {

// By a warp. Adds each lane's `wanted` to `length` in one atomic, and returns where that lane's room starts.
template <class T>
__device__ T claim(T& length, T wanted) {
  const T through_own = inclusive_sum(wanted);
  T first = 0;
  if (lane() == 31 && through_own > 0) first = simt::atomic_add(&length, through_own);
  return __shfl_sync(all_lanes, first, 31) + through_own - wanted;
}

}  // namespace lockstep::detail::warp
