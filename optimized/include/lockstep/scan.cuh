// Scans. Each call only enqueues work. `n` is an integer or a lockstep::deferred with a capacity, and the options, in
// any order, are those of options.cuh, with a scan_policy for `tune`. The output may be the input. With
// lockstep::segments or lockstep::rows for `n`, each segment is scanned by itself.
#pragma once

#include <utility>

#include <lockstep/deferred.cuh>
#include <lockstep/options.cuh>
#include <lockstep/scan/dispatch.cuh>
#include <lockstep/scan/policy.cuh>
#include <lockstep/segmented/scan.cuh>
#include <lockstep/segments.cuh>
#include <lockstep/status.cuh>

namespace lockstep {
inline namespace LOCKSTEP_DETAIL_BUILD {

// output[i] = op(input[0], ..., input[i]), in some grouping: `op` is associative, and need not commute. The accumulator
// is that of the sums below if `op` is transparent, as cuda::std::plus<> is, and otherwise the type of op(item, item).
template <class Input, class Output, class N, class Operator, class... Options>
status inclusive_scan(Input input, Output output, N n, Operator op, Options&&... options) {
  using accumulator = detail::accumulator_for_output_t<Operator, detail::value_t<Input>, detail::value_t<Output>>;
  return detail::scan<accumulator>(detail::unwrap_input(input), detail::unwrap(output), n, op, detail::inclusive{},
                                   detail::accept_options<scan_policy>(std::forward<Options>(options)...));
}

// output[i] = op(init, input[0], ..., input[i - 1]). The accumulator is the type of op(init, item).
template <class Input, class Output, class N, class Operator, class Init, class... Options>
status exclusive_scan(Input input, Output output, N n, Operator op, Init init, Options&&... options) {
  using accumulator = detail::accumulator_t<Operator, Init, detail::value_t<Input>>;
  return detail::scan<accumulator>(detail::unwrap_input(input), detail::unwrap(output), n, op,
                                   detail::convert<accumulator>(init),
                                   detail::accept_options<scan_policy>(std::forward<Options>(options)...));
}

// The two sums add in the wider of the promoted input type and the output type; half and bfloat16 add in float.
// Integers wrap.
template <class Input, class Output, class N, class... Options>
status inclusive_sum(Input input, Output output, N n, Options&&... options) {
  return detail::scan<detail::sum_accumulator_t<detail::value_t<Input>, detail::value_t<Output>>>(
      detail::unwrap_input(input), detail::unwrap(output), n, detail::plus{}, detail::inclusive{},
      detail::accept_options<scan_policy>(std::forward<Options>(options)...));
}

template <class Input, class Output, class N, class... Options>
status exclusive_sum(Input input, Output output, N n, Options&&... options) {
  using accumulator = detail::sum_accumulator_t<detail::value_t<Input>, detail::value_t<Output>>;
  return detail::scan<accumulator>(detail::unwrap_input(input), detail::unwrap(output), n, detail::plus{},
                                   detail::zero_of<accumulator, detail::value_t<Input>>(),
                                   detail::accept_options<scan_policy>(std::forward<Options>(options)...));
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep
