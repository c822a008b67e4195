// The k greatest or least keys of an array, or of each segment. Each call only enqueues work. `n` is an integer, a
// lockstep::deferred with a capacity, lockstep::segments or lockstep::rows. The options, in any order, are those of
// options.cuh, with `unsorted`, and the sort's `nans_last`, `nans_first` and `decompose`.
//
// The results are the first k items of the stable sort, so ties go to the lowest index. Those of segment s start at
// s * k, and their indices count from the segment's start. Past the end of a short segment, the index is -1 and the key
// is left alone. Either output may be null.
#pragma once

#include <utility>

#include <lockstep/deferred.cuh>
#include <lockstep/options.cuh>
#include <lockstep/segments.cuh>
#include <lockstep/sort/options.cuh>
#include <lockstep/status.cuh>
#include <lockstep/top_k/dispatch.cuh>

namespace lockstep {

// Allows the results in any order. The order is still the same from run to run.
inline constexpr detail::unsorted_option unsorted;

inline namespace LOCKSTEP_DETAIL_BUILD {

// The greatest first.
template <class Input, class KeysOutput, class IndicesOutput, class N, class K, class... Options>
status top_k(Input keys, KeysOutput keys_output, IndicesOutput indices_output, N n, K k, Options&&... options) {
  return detail::dispatch_top_k<true>(keys, keys_output, indices_output, n, k, std::forward<Options>(options)...);
}

// The least first.
template <class Input, class KeysOutput, class IndicesOutput, class N, class K, class... Options>
status bottom_k(Input keys, KeysOutput keys_output, IndicesOutput indices_output, N n, K k, Options&&... options) {
  return detail::dispatch_top_k<false>(keys, keys_output, indices_output, n, k, std::forward<Options>(options)...);
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep
