// Replaces the operators that the library recognises with its own versions.
#pragma once

#include <lockstep/call/settings.cuh>
#include <lockstep/common/operators.cuh>

namespace lockstep::detail {

// min or max in the order of `extremum`. It skips NaNs, so unlike `a < b ? b : a` it stays associative when there are
// some.
template <bool Largest>
struct keep_extremum {
  template <class T>
  __device__ T operator()(const T& a, const T& b) const {
    using order = extremum<T, Largest>;
    return order::wins(order::to_key(b), order::to_key(a)) ? b : a;
  }
};

// The library's version of plus, minimum or maximum, which also works for half. Any other operator is returned as it
// is.
template <determinism_level Level, class Accumulator, class Operator>
auto scan_operator(Operator op) {
  constexpr bool is_extremum =
      floating<Accumulator> && (is_minimum<Operator, Accumulator> || is_maximum<Operator, Accumulator>);
  static_assert(Level != determinism_level::gpu_to_gpu || integer<Accumulator> || is_extremum,
                "lockstep: a scan's determinism::gpu_to_gpu needs integers, cuda::minimum or cuda::maximum");
  if constexpr (is_extremum) {
    return keep_extremum<is_maximum<Operator, Accumulator>>{};
  } else if constexpr (is_plus<Operator, Accumulator>) {
    return plus{};
  } else {
    return op;
  }
}

}  // namespace lockstep::detail
