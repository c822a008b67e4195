// cub::DevicePartition in two parts, on the partitions. The rejected items come last, in reverse order.
#pragma once

#include <cstddef>

#include <lockstep/cub/forms.cuh>
#include <lockstep/select.cuh>

namespace lockstep_cub {
inline namespace LOCKSTEP_DETAIL_BUILD {

struct DevicePartition {
  template <detail::range Input, detail::range Output, detail::range CountOutput, class Predicate, class N,
            detail::environment Env = detail::empty_env>
  static cudaError_t If(Input input, Output output, CountOutput count_output, N n, Predicate predicate,
                        const Env& env = {}) {
    return detail::run(env, [&](const auto& options) {
      return lockstep::partition_if(input, output, count_output, n, predicate, options);
    });
  }

  template <detail::range Input, detail::range Output, detail::range CountOutput, class Predicate, class N,
            detail::environment Env = detail::empty_env>
  static cudaError_t If(void* storage, std::size_t& bytes, Input input, Output output, CountOutput count_output, N n,
                        Predicate predicate, const Env& env = {}) {
    return If(input, output, count_output, n, predicate, detail::two_phase(storage, bytes, env));
  }

  template <detail::range Input, detail::range Flags, detail::range Output, detail::range CountOutput, class N,
            detail::environment Env = detail::empty_env>
  static cudaError_t Flagged(Input input, Flags flags, Output output, CountOutput count_output, N n,
                             const Env& env = {}) {
    return detail::run(env, [&](const auto& options) {
      return lockstep::partition_flagged(input, flags, output, count_output, n, options);
    });
  }

  template <detail::range Input, detail::range Flags, detail::range Output, detail::range CountOutput, class N,
            detail::environment Env = detail::empty_env>
  static cudaError_t Flagged(void* storage, std::size_t& bytes, Input input, Flags flags, Output output,
                             CountOutput count_output, N n, const Env& env = {}) {
    return Flagged(input, flags, output, count_output, n, detail::two_phase(storage, bytes, env));
  }
};

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep_cub
