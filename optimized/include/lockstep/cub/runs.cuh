// CUB's ReduceByKey. It gives each run's last key, where reduce_by_key gives the first.
#pragma once

#include <cstdint>

#include <lockstep/cub/forms.cuh>
#include <lockstep/select.cuh>

namespace lockstep::detail::drop_in {

// A flag for each key: whether its run ends there.
template <class Keys>
struct run_ends {
  using value_type = bool;
  mutable Keys keys;
  std::int64_t n;

  __device__ bool operator[](std::int64_t i) const {
    return i + 1 == n || !are_equal{}(read_item(keys, i), read_item(keys, i + 1));
  }
};

inline namespace LOCKSTEP_DETAIL_BUILD {

template <class Keys, class KeysOutput, class Values, class Output, class CountOutput, class Operator, class N,
          class Env>
cudaError_t total_runs(Keys keys, KeysOutput keys_output, Values values, Output output, CountOutput count_output,
                       Operator op, N n, const Env& given) {
  return drop_in::run(given, [&](const auto& options) -> status {
    LOCKSTEP_DETAIL_TRY(lockstep::reduce_by_key(keys, keys_output, values, output, count_output, n, op, options));
    // Equal integers cannot be told apart, but -0 and +0 can, and so can two structs.
    if constexpr (!integer<value_t<Keys>>) {
      // This pass holds less for each item and each tile, so the scratch of the first serves it.
      if (!settings_of(accept_options(options)).query) {
        const run_ends<decltype(unwrap_input(keys))> ends{unwrap_input(keys), saturate(n)};
        return lockstep::select_flagged(keys, ends, keys_output, count_output, n, options);
      }
    }
    return {};
  });
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail::drop_in
