// Stable selections (stream compaction). Each call only enqueues work, and writes the number of selected items to
// `count_output`, which may be the deferred count's own address. `n` is an integer or a lockstep::deferred with a
// capacity, and the options, in any order, are those of options.cuh, with a select_policy for `tune`.
#pragma once

#include <utility>

#include <lockstep/deferred.cuh>
#include <lockstep/options.cuh>
#include <lockstep/scan/policy.cuh>
#include <lockstep/select/dispatch.cuh>
#include <lockstep/select/equality.cuh>
#include <lockstep/status.cuh>

namespace lockstep {
inline namespace LOCKSTEP_DETAIL_BUILD {

// select_if, select_flagged and unique may work in place: the output may be the input.
template <class Input, class Output, class CountOutput, class N, class Predicate, class... Options>
status select_if(Input input, Output output, CountOutput count_output, N n, Predicate predicate, Options&&... options) {
  return detail::select<false>(detail::unwrap_input(input), detail::unwrap(output), detail::unwrap(count_output), n,
                               detail::by_predicate<Predicate>{predicate},
                               detail::accept_options<select_policy>(std::forward<Options>(options)...));
}

// Any flag that is not zero selects.
template <class Input, class Flags, class Output, class CountOutput, class N, class... Options>
status select_flagged(Input input, Flags flags, Output output, CountOutput count_output, N n, Options&&... options) {
  return detail::select<false>(detail::unwrap_input(input), detail::unwrap(output), detail::unwrap(count_output), n,
                               detail::by_flags<decltype(detail::unwrap_input(flags))>{detail::unwrap_input(flags)},
                               detail::accept_options<select_policy>(std::forward<Options>(options)...));
}

// Keeps each item that is not == the one before it.
template <class Input, class Output, class CountOutput, class N, class... Options>
status unique(Input input, Output output, CountOutput count_output, N n, Options&&... options) {
  return detail::select<false>(detail::unwrap_input(input), detail::unwrap(output), detail::unwrap(count_output), n,
                               detail::first_of_runs<>{},
                               detail::accept_options<select_policy>(std::forward<Options>(options)...));
}

// The selected items come first, in order. The rejected ones follow in reverse order, up to output[n - 1].
template <class Input, class Output, class CountOutput, class N, class Predicate, class... Options>
status partition_if(Input input, Output output, CountOutput count_output, N n, Predicate predicate,
                    Options&&... options) {
  return detail::select<true>(detail::unwrap_input(input), detail::unwrap(output), detail::unwrap(count_output), n,
                              detail::by_predicate<Predicate>{predicate},
                              detail::accept_options<select_policy>(std::forward<Options>(options)...));
}

template <class Input, class Flags, class Output, class CountOutput, class N, class... Options>
status partition_flagged(Input input, Flags flags, Output output, CountOutput count_output, N n, Options&&... options) {
  return detail::select<true>(detail::unwrap_input(input), detail::unwrap(output), detail::unwrap(count_output), n,
                              detail::by_flags<decltype(detail::unwrap_input(flags))>{detail::unwrap_input(flags)},
                              detail::accept_options<select_policy>(std::forward<Options>(options)...));
}

// For each run of equal keys, its first key and the combination of its values. `op` is associative and need not
// commute. The accumulator is that of `sum` if `op` is transparent, as cuda::std::plus<> is, and otherwise the type of
// op(value, value). Keys are compared with ==, unless equal(earlier, later) comes before the options.
template <class Keys, class KeysOutput, class Values, class Output, class CountOutput, class N, class Operator,
          class... Rest>
status reduce_by_key(Keys keys, KeysOutput keys_output, Values values, Output output, CountOutput count_output, N n,
                     Operator op, Rest&&... rest) {
  const auto given = detail::accept_equality<select_policy>(std::forward<Rest>(rest)...);
  using accumulator = detail::accumulator_for_output_t<Operator, detail::value_t<Values>, detail::value_t<Output>>;
  return detail::reduce_runs<detail::run_key::first, accumulator>(
      detail::unwrap_input(keys), detail::unwrap(keys_output), detail::unwrap_input(values), detail::unwrap(output),
      detail::unwrap(count_output), n, op, given.equal, given.options);
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep
