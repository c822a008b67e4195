// Calls on runs of equal keys. Each only enqueues work. `n` is an integer or a lockstep::deferred with a capacity. Keys
// are compared with ==, so each NaN is a run of its own, unless a functor equal(earlier, later) comes before the
// options. The scans take the options of scan.cuh, and the others those of select.cuh, which also has reduce_by_key.
#pragma once

#include <utility>

#include <lockstep/by_key/run_lengths.cuh>
#include <lockstep/by_key/scan.cuh>
#include <lockstep/by_key/unique.cuh>
#include <lockstep/deferred.cuh>
#include <lockstep/options.cuh>
#include <lockstep/select/equality.cuh>
#include <lockstep/status.cuh>

namespace lockstep {
inline namespace LOCKSTEP_DETAIL_BUILD {

// inclusive_scan of each run's items. The output may be the input or the keys.
template <class Keys, class Input, class Output, class N, class Operator, class... Rest>
status inclusive_scan_by_key(Keys keys, Input input, Output output, N n, Operator op, Rest&&... rest) {
  using accumulator = detail::accumulator_for_output_t<Operator, detail::value_t<Input>, detail::value_t<Output>>;
  const auto given = detail::accept_equality<scan_policy>(std::forward<Rest>(rest)...);
  return detail::scan_by_key<accumulator>(detail::unwrap_input(keys), detail::unwrap_input(input),
                                          detail::unwrap(output), n, op, detail::inclusive{}, given.equal,
                                          given.options);
}

// exclusive_scan of each run's items: every run starts from `init`.
template <class Keys, class Input, class Output, class N, class Operator, class Init, class... Rest>
status exclusive_scan_by_key(Keys keys, Input input, Output output, N n, Operator op, Init init, Rest&&... rest) {
  using accumulator = detail::accumulator_t<Operator, Init, detail::value_t<Input>>;
  const auto given = detail::accept_equality<scan_policy>(std::forward<Rest>(rest)...);
  return detail::scan_by_key<accumulator>(detail::unwrap_input(keys), detail::unwrap_input(input),
                                          detail::unwrap(output), n, op, detail::convert<accumulator>(init),
                                          given.equal, given.options);
}

// Keeps the first key of each run, and its value. Either output may be its own input.
template <class Keys, class KeysOutput, class Values, class ValuesOutput, class CountOutput, class N, class... Rest>
status unique_by_key(Keys keys, KeysOutput keys_output, Values values, ValuesOutput values_output,
                     CountOutput count_output, N n, Rest&&... rest) {
  const auto given = detail::accept_equality<select_policy>(std::forward<Rest>(rest)...);
  return detail::unique_pairs(detail::unwrap_input(keys), detail::unwrap(keys_output), detail::unwrap_input(values),
                              detail::unwrap(values_output), detail::unwrap(count_output), n, given.equal,
                              given.options);
}

// The first item of each run, and the run's length.
template <class Input, class ValuesOutput, class LengthsOutput, class CountOutput, class N, class... Rest>
status run_length_encode(Input input, ValuesOutput values_output, LengthsOutput lengths_output,
                         CountOutput count_output, N n, Rest&&... rest) {
  const auto given = detail::accept_equality<select_policy>(std::forward<Rest>(rest)...);
  return detail::measure_runs<detail::run_length_job, detail::value_t<Input>>(
      detail::unwrap_input(input), detail::unwrap(values_output), detail::unwrap(lengths_output),
      detail::unwrap(count_output), n, given.equal, given.options);
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep
