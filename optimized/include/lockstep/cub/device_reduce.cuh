// cub::DeviceReduce, on the reductions and reduce_by_key.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cuda/functional>
#include <cuda/std/functional>
#include <cuda/std/limits>
#include <type_traits>

#include <lockstep/cub/forms.cuh>
#include <lockstep/cub/positions.cuh>
#include <lockstep/cub/runs.cuh>
#include <lockstep/reduce.cuh>

namespace lockstep::detail::drop_in {

template <class T>
concept has_limits = !std::is_void_v<T> && cuda::std::numeric_limits<T>::is_specialized;

// The type of the initial value: the output's value type, or the input's if the output is a discard iterator or the
// like.
template <class Input, class Output>
using seed_t =
    std::conditional_t<adds_to_itself<value_t<Output>> || has_limits<value_t<Output>>, value_t<Output>, value_t<Input>>;

inline namespace LOCKSTEP_DETAIL_BUILD {

template <bool Largest, class Seed, class Input, class Output, class N, class Env>
cudaError_t find_limit(Input input, Output output, const N& n, const Env& given) {
  static_assert(has_limits<Seed>,
                "lockstep: Min and Max start from cuda::std::numeric_limits; without it, call Reduce");
  using limits = cuda::std::numeric_limits<Seed>;
  using choose = std::conditional_t<Largest, cuda::maximum<>, cuda::minimum<>>;
  // cuda::minimum skips NaNs only in newer CCCLs. Asking for gpu_to_gpu selects the library's own, which always does.
  constexpr bool has_nans = floating<accumulator_t<choose, Seed, value_t<Input>>>;
  using level = determinism_option<has_nans ? determinism_level::gpu_to_gpu : determinism_level::run_to_run>;
  return drop_in::run(given, [&](const auto& options) {
    return lockstep::reduce(input, output, cccl::unwrapped(n), choose{}, Largest ? limits::lowest() : limits::max(),
                            options, level{});
  });
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail::drop_in

namespace lockstep_cub {
inline namespace LOCKSTEP_DETAIL_BUILD {

struct DeviceReduce {
  template <detail::range Input, detail::range Output, class Operator, class Init, class N,
            detail::environment Env = detail::empty_env>
  static cudaError_t Reduce(Input input, Output output, N n, Operator op, Init init, const Env& env = {}) {
    return detail::run(env, [&](const auto& options) {
      return lockstep::reduce(input, output, detail::cccl::unwrapped(n), op, init, options);
    });
  }

  template <detail::range Input, detail::range Output, class Operator, class Init, class N>
  static cudaError_t Reduce(void* storage, std::size_t& bytes, Input input, Output output, N n, Operator op, Init init,
                            cudaStream_t stream = nullptr) {
    return Reduce(input, output, n, op, init, detail::two_phase(storage, bytes, stream));
  }

  template <detail::range Input, detail::range Output, class Operator, class Function, class Init, class N,
            detail::environment Env = detail::empty_env>
  static cudaError_t TransformReduce(Input input, Output output, N n, Operator op, Function f, Init init,
                                     const Env& env = {}) {
    return detail::run(env, [&](const auto& options) {
      return lockstep::transform_reduce(input, output, detail::cccl::unwrapped(n), op, f, init, options);
    });
  }

  template <detail::range Input, detail::range Output, class Operator, class Function, class Init, class N>
  static cudaError_t TransformReduce(void* storage, std::size_t& bytes, Input input, Output output, N n, Operator op,
                                     Function f, Init init, cudaStream_t stream = nullptr) {
    return TransformReduce(input, output, n, op, f, init, detail::two_phase(storage, bytes, stream));
  }

  // It starts from the output type's zero, so half adds in half.
  template <detail::range Input, detail::range Output, class N, detail::environment Env = detail::empty_env>
  static cudaError_t Sum(Input input, Output output, N n, const Env& env = {}) {
    return Reduce(input, output, n, cuda::std::plus<>{}, detail::seed_t<Input, Output>{}, env);
  }

  template <detail::range Input, detail::range Output, class N>
  static cudaError_t Sum(void* storage, std::size_t& bytes, Input input, Output output, N n,
                         cudaStream_t stream = nullptr) {
    return Sum(input, output, n, detail::two_phase(storage, bytes, stream));
  }

  // The env form starts from the output type's finite limit, and the two-phase form from the input type's.
  template <detail::range Input, detail::range Output, class N, detail::environment Env = detail::empty_env>
  static cudaError_t Min(Input input, Output output, N n, const Env& env = {}) {
    return detail::find_limit<false, detail::seed_t<Input, Output>>(input, output, n, env);
  }

  template <detail::range Input, detail::range Output, class N>
  static cudaError_t Min(void* storage, std::size_t& bytes, Input input, Output output, N n,
                         cudaStream_t stream = nullptr) {
    return detail::find_limit<false, lockstep::detail::value_t<Input>>(input, output, n,
                                                                       detail::two_phase(storage, bytes, stream));
  }

  template <detail::range Input, detail::range Output, class N, detail::environment Env = detail::empty_env>
  static cudaError_t Max(Input input, Output output, N n, const Env& env = {}) {
    return detail::find_limit<true, detail::seed_t<Input, Output>>(input, output, n, env);
  }

  template <detail::range Input, detail::range Output, class N>
  static cudaError_t Max(void* storage, std::size_t& bytes, Input input, Output output, N n,
                         cudaStream_t stream = nullptr) {
    return detail::find_limit<true, lockstep::detail::value_t<Input>>(input, output, n,
                                                                      detail::two_phase(storage, bytes, stream));
  }

  // The lowest index among equals, and index 1 for no items.
  template <detail::range Input, detail::range Output, detail::range IndexOutput, detail::not_environment Less,
            detail::environment Env = detail::empty_env>
  static cudaError_t ArgMin(Input input, Output output, IndexOutput index_output, std::int64_t n, Less less,
                            const Env& env = {}) {
    return detail::find_position<false>(input, output, index_output, n, less, env);
  }

  template <detail::range Input, detail::range Output, detail::range IndexOutput, detail::not_environment Less,
            detail::environment Env = detail::empty_env>
  static cudaError_t ArgMin(void* storage, std::size_t& bytes, Input input, Output output, IndexOutput index_output,
                            std::int64_t n, Less less, const Env& env = {}) {
    return ArgMin(input, output, index_output, n, less, detail::two_phase(storage, bytes, env));
  }

  template <detail::range Input, detail::range Output, detail::range IndexOutput,
            detail::environment Env = detail::empty_env>
  static cudaError_t ArgMin(Input input, Output output, IndexOutput index_output, std::int64_t n, const Env& env = {}) {
    return ArgMin(input, output, index_output, n, cuda::std::less<>{}, env);
  }

  template <detail::range Input, detail::range Output, detail::range IndexOutput,
            detail::environment Env = detail::empty_env>
  static cudaError_t ArgMin(void* storage, std::size_t& bytes, Input input, Output output, IndexOutput index_output,
                            std::int64_t n, const Env& env = {}) {
    return ArgMin(input, output, index_output, n, detail::two_phase(storage, bytes, env));
  }

  template <detail::range Input, detail::range PairOutput>
  static cudaError_t ArgMin(void* storage, std::size_t& bytes, Input input, PairOutput output, int n,
                            cudaStream_t stream = nullptr) {
    return detail::find_position<false>(input, output, lockstep::detail::no_output{}, n, cuda::std::less<>{},
                                        detail::two_phase(storage, bytes, stream));
  }

  // The comparator is a less-than, as for ArgMin.
  template <detail::range Input, detail::range Output, detail::range IndexOutput, detail::not_environment Less,
            detail::environment Env = detail::empty_env>
  static cudaError_t ArgMax(Input input, Output output, IndexOutput index_output, std::int64_t n, Less less,
                            const Env& env = {}) {
    return detail::find_position<true>(input, output, index_output, n, less, env);
  }

  template <detail::range Input, detail::range Output, detail::range IndexOutput, detail::not_environment Less,
            detail::environment Env = detail::empty_env>
  static cudaError_t ArgMax(void* storage, std::size_t& bytes, Input input, Output output, IndexOutput index_output,
                            std::int64_t n, Less less, const Env& env = {}) {
    return ArgMax(input, output, index_output, n, less, detail::two_phase(storage, bytes, env));
  }

  template <detail::range Input, detail::range Output, detail::range IndexOutput,
            detail::environment Env = detail::empty_env>
  static cudaError_t ArgMax(Input input, Output output, IndexOutput index_output, std::int64_t n, const Env& env = {}) {
    return ArgMax(input, output, index_output, n, cuda::std::less<>{}, env);
  }

  template <detail::range Input, detail::range Output, detail::range IndexOutput,
            detail::environment Env = detail::empty_env>
  static cudaError_t ArgMax(void* storage, std::size_t& bytes, Input input, Output output, IndexOutput index_output,
                            std::int64_t n, const Env& env = {}) {
    return ArgMax(input, output, index_output, n, detail::two_phase(storage, bytes, env));
  }

  template <detail::range Input, detail::range PairOutput>
  static cudaError_t ArgMax(void* storage, std::size_t& bytes, Input input, PairOutput output, int n,
                            cudaStream_t stream = nullptr) {
    return detail::find_position<true>(input, output, lockstep::detail::no_output{}, n, cuda::std::less<>{},
                                       detail::two_phase(storage, bytes, stream));
  }

  template <detail::range Keys, detail::range KeysOutput, detail::range Values, detail::range Output,
            detail::range CountOutput, class Operator, class N, detail::environment Env = detail::empty_env>
  static cudaError_t ReduceByKey(Keys keys, KeysOutput keys_output, Values values, Output output,
                                 CountOutput count_output, Operator op, N n, const Env& env = {}) {
    return detail::total_runs(keys, keys_output, values, output, count_output, op, n, env);
  }

  template <detail::range Keys, detail::range KeysOutput, detail::range Values, detail::range Output,
            detail::range CountOutput, class Operator, class N>
  static cudaError_t ReduceByKey(void* storage, std::size_t& bytes, Keys keys, KeysOutput keys_output, Values values,
                                 Output output, CountOutput count_output, Operator op, N n,
                                 cudaStream_t stream = nullptr) {
    return ReduceByKey(keys, keys_output, values, output, count_output, op, n,
                       detail::two_phase(storage, bytes, stream));
  }
};

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep_cub
