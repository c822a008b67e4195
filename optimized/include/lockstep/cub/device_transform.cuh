// cub::DeviceTransform, on the transforms.
#pragma once

#include <cstddef>

#include <lockstep/cub/forms.cuh>
#include <lockstep/transform.cuh>

namespace lockstep::detail::drop_in {

template <class T>
concept ranges = range<T> || is_range_tuple<T>;

}  // namespace lockstep::detail::drop_in

namespace lockstep_cub {
inline namespace LOCKSTEP_DETAIL_BUILD {

struct DeviceTransform {
  // Either side is an iterator or a cuda::std::tuple of them.
  template <class Inputs, detail::ranges Outputs, class N, class Function, detail::environment Env = detail::empty_env>
  static cudaError_t Transform(Inputs inputs, Outputs outputs, N n, Function f, const Env& env = {}) {
    return detail::run(env, [&](const auto& options) { return lockstep::transform(inputs, outputs, n, f, options); });
  }

  template <class Inputs, detail::ranges Outputs, class N, class Function, detail::environment Env = detail::empty_env>
  static cudaError_t Transform(void* storage, std::size_t& bytes, Inputs inputs, Outputs outputs, N n, Function f,
                               const Env& env = {}) {
    return Transform(inputs, outputs, n, f, detail::two_phase(storage, bytes, env));
  }

  template <class Inputs, detail::ranges Outputs, class N, class Predicate, class Function,
            detail::environment Env = detail::empty_env>
  static cudaError_t TransformIf(Inputs inputs, Outputs outputs, N n, Predicate predicate, Function f,
                                 const Env& env = {}) {
    return detail::run(
        env, [&](const auto& options) { return lockstep::transform_if(inputs, outputs, n, predicate, f, options); });
  }

  template <class Inputs, detail::ranges Outputs, class N, class Predicate, class Function,
            detail::environment Env = detail::empty_env>
  static cudaError_t TransformIf(void* storage, std::size_t& bytes, Inputs inputs, Outputs outputs, N n,
                                 Predicate predicate, Function f, const Env& env = {}) {
    return TransformIf(inputs, outputs, n, predicate, f, detail::two_phase(storage, bytes, env));
  }

  template <class Inputs, detail::ranges Outputs, class N, class Function, detail::environment Env = detail::empty_env>
  static cudaError_t TransformStableArgumentAddresses(Inputs inputs, Outputs outputs, N n, Function f,
                                                      const Env& env = {}) {
    return detail::run(env, [&](const auto& options) {
      return lockstep::transform(inputs, outputs, n, f, options, lockstep::stable_addresses);
    });
  }

  template <class Inputs, detail::ranges Outputs, class N, class Function, detail::environment Env = detail::empty_env>
  static cudaError_t TransformStableArgumentAddresses(void* storage, std::size_t& bytes, Inputs inputs, Outputs outputs,
                                                      N n, Function f, const Env& env = {}) {
    return TransformStableArgumentAddresses(inputs, outputs, n, f, detail::two_phase(storage, bytes, env));
  }

  template <detail::range Output, class N, class Generator, detail::environment Env = detail::empty_env>
  static cudaError_t Generate(Output output, N n, Generator g, const Env& env = {}) {
    return detail::run(env, [&](const auto& options) { return lockstep::generate(output, n, g, options); });
  }

  template <detail::range Output, class N, class Generator, detail::environment Env = detail::empty_env>
  static cudaError_t Generate(void* storage, std::size_t& bytes, Output output, N n, Generator g, const Env& env = {}) {
    return Generate(output, n, g, detail::two_phase(storage, bytes, env));
  }

  template <detail::range Output, class N, class Value, detail::environment Env = detail::empty_env>
  static cudaError_t Fill(Output output, N n, Value value, const Env& env = {}) {
    return detail::run(env, [&](const auto& options) { return lockstep::fill(output, n, value, options); });
  }

  template <detail::range Output, class N, class Value, detail::environment Env = detail::empty_env>
  static cudaError_t Fill(void* storage, std::size_t& bytes, Output output, N n, Value value, const Env& env = {}) {
    return Fill(output, n, value, detail::two_phase(storage, bytes, env));
  }
};

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep_cub
