// A warp-aggregated atomic, for appending to a list in global memory.
#pragma once

#include <lockstep/common/block.cuh>

namespace lockstep::detail::warp {

// Called by a whole warp. Adds all lanes' `wanted` to `length` with one atomic, and returns the start of this lane's
// entries.
template <class T>
__device__ T claim(T& length, T wanted) {
  const T inclusive_total = inclusive_sum(wanted);
  T first = 0;
  if (lane() == 31 && inclusive_total > 0) first = simt::atomic_add(&length, inclusive_total);
  return __shfl_sync(all_lanes, first, 31) + inclusive_total - wanted;
}

}  // namespace lockstep::detail::warp
