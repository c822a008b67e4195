// Reductions. Each call only enqueues work. `n` is an integer or a lockstep::deferred, and the options, in any order,
// are those of options.cuh, with a reduce_policy for `tune`. With lockstep::segments or lockstep::rows for `n`,
// segment s gets its own result at output[s].
#pragma once

#include <utility>

#include <lockstep/deferred.cuh>
#include <lockstep/options.cuh>
#include <lockstep/reduce/dispatch.cuh>
#include <lockstep/reduce/policy.cuh>
#include <lockstep/segmented/reduce.cuh>
#include <lockstep/segments.cuh>
#include <lockstep/status.cuh>

namespace lockstep {
inline namespace LOCKSTEP_DETAIL_BUILD {

// *output = op(init, f(input[0]), ..., f(input[n - 1])) in any grouping and order: `op` is associative and commutative.
// `init` enters once and need not be an identity. The accumulator is the type of op(init, f(item)).
template <class Input, class Output, class N, class Operator, class Function, class Init, class... Options>
status transform_reduce(Input input, Output output, N n, Operator op, Function f, Init init, Options&&... options) {
  using addend = detail::result_t<Init, Function, detail::value_t<Input>>;
  return detail::fold<detail::accumulator_t<Operator, Init, addend>, addend>(
      input, output, n, op, f, init, detail::accept_options<reduce_policy>(std::forward<Options>(options)...));
}

template <class Input, class Output, class N, class Operator, class Init, class... Options>
status reduce(Input input, Output output, N n, Operator op, Init init, Options&&... options) {
  return lockstep::transform_reduce(input, output, n, op, detail::identity{}, init, std::forward<Options>(options)...);
}

// Adds in the wider of the promoted input type and the output type; half and bfloat16 in float. Integers wrap.
template <class Input, class Output, class N, class... Options>
status sum(Input input, Output output, N n, Options&&... options) {
  using item = detail::value_t<Input>;
  using accumulator = detail::sum_accumulator_t<item, detail::value_t<Output>>;
  return detail::fold<accumulator, item>(input, output, n, detail::plus{}, detail::identity{},
                                         detail::zero_of<accumulator, item>(),
                                         detail::accept_options<reduce_policy>(std::forward<Options>(options)...));
}

// The smallest item and the lowest index that holds it. NaN is skipped, and -0 is below +0. If there are no items, or
// only NaNs, the value is +inf or the type's largest, and the index is -1.
template <class Input, class Output, class IndexOutput, class N, class... Options>
status arg_min(Input input, Output value_output, IndexOutput index_output, N n, Options&&... options) {
  return detail::find_extremum<false>(detail::unwrap_input(input), detail::unwrap(value_output),
                                      detail::unwrap(index_output), n,
                                      detail::accept_options<reduce_policy>(std::forward<Options>(options)...));
}

template <class Input, class Output, class IndexOutput, class N, class... Options>
status arg_max(Input input, Output value_output, IndexOutput index_output, N n, Options&&... options) {
  return detail::find_extremum<true>(detail::unwrap_input(input), detail::unwrap(value_output),
                                     detail::unwrap(index_output), n,
                                     detail::accept_options<reduce_policy>(std::forward<Options>(options)...));
}

template <class Input, class Output, class N, class... Options>
status min(Input input, Output output, N n, Options&&... options) {
  return lockstep::arg_min(input, output, detail::no_output{}, n, std::forward<Options>(options)...);
}

template <class Input, class Output, class N, class... Options>
status max(Input input, Output output, N n, Options&&... options) {
  return lockstep::arg_max(input, output, detail::no_output{}, n, std::forward<Options>(options)...);
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep
