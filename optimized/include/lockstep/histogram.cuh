// Histograms. The call only enqueues work. `n` is an integer or a lockstep::deferred, and the options, in any order,
// are those of options.cuh.
#pragma once

#include <utility>

#include <lockstep/deferred.cuh>
#include <lockstep/histogram/bin_layouts.cuh>
#include <lockstep/histogram/dispatch.cuh>
#include <lockstep/options.cuh>
#include <lockstep/status.cuh>

namespace lockstep {
inline namespace LOCKSTEP_DETAIL_BUILD {

// Sets counts[i] to the number of items in bin i. `bins` is an even_bins or a bin_edges. Items outside all bins, and
// NaNs, are not counted.
template <class Input, class Output, class N, class Bins, class... Options>
status histogram(Input input, Output counts, N n, const Bins& bins, Options&&... options) {
  return detail::histogram(detail::unwrap_input(input), detail::unwrap(counts), n, bins,
                           detail::accept_options<>(std::forward<Options>(options)...));
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep
