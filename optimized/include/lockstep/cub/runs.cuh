// CUB's ReduceByKey. It gives each run's last key, where reduce_by_key gives the first, and its accumulator does not
// depend on the output's type.
#pragma once

#include <lockstep/cub/forms.cuh>
#include <lockstep/select.cuh>

namespace lockstep::detail::drop_in {
inline namespace LOCKSTEP_DETAIL_BUILD {

template <class Keys, class KeysOutput, class Values, class Output, class CountOutput, class Operator, class N,
          class Env>
cudaError_t total_runs(Keys keys, KeysOutput keys_output, Values values, Output output, CountOutput count_output,
                       Operator op, N n, const Env& given) {
  // Equal integers cannot be told apart, so they share reduce_by_key's kernel. -0 and +0 can, and so can two structs.
  constexpr run_key key = integer<value_t<Keys>> ? run_key::first : run_key::last;
  using accumulator = accumulator_t<Operator, value_t<Values>, value_t<Values>>;
  return drop_in::run(given, [&](const auto& options) {
    return detail::reduce_runs<key, accumulator>(unwrap_input(keys), unwrap(keys_output), unwrap_input(values),
                                                 unwrap(output), unwrap(count_output), n, op, are_equal{},
                                                 accept_options<select_policy>(options));
  });
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail::drop_in
