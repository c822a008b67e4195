// cub::DeviceScan, on the scans.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cuda/std/functional>
#include <type_traits>

#include <lockstep/by_key.cuh>
#include <lockstep/cub/forms.cuh>
#include <lockstep/cub/types.cuh>
#include <lockstep/scan.cuh>

namespace lockstep::detail::drop_in {

// CUB's own FutureValue hides its iterator, and gives its value by conversion.
template <class Future>
struct converting_reader {
  using value_type = typename Future::value_type;
  Future future;

  __device__ value_type operator*() const { return future; }
};

template <class Init>
Init as_init(const Init& init) {
  return init;
}

template <class Future>
  requires std::is_convertible_v<Future, typename Future::value_type> && range<typename Future::iterator_type>
init_on_device<converting_reader<Future>> as_init(const Future& future) {
  return {{future}};
}

template <class T, class Iterator>
auto as_init(const lockstep_cub::FutureValue<T, Iterator>& future) {
  if constexpr (std::is_same_v<T, value_t<Iterator>>) {
    return init_on_device<decltype(unwrap_input(future.source))>{unwrap_input(future.source)};
  } else {
    return init_on_device<converting_reader<lockstep_cub::FutureValue<T, Iterator>>>{{future}};
  }
}

template <class Source>
auto as_init(const deferred<Source>& init) {
  if constexpr (requires { init.source.data(); }) {
    return drop_in::as_init(lockstep_cub::FutureValue(init.source.data()));
  } else {
    return drop_in::as_init(lockstep_cub::FutureValue(init.source));
  }
}

template <class Init>
struct init_value : std::type_identity<Init> {};

template <class Source>
struct init_value<init_on_device<Source>> : std::type_identity<value_t<Source>> {};

inline namespace LOCKSTEP_DETAIL_BUILD {

// Unlike inclusive_scan's, CUB's accumulator does not depend on the output's type.
template <class Input, class Output, class Operator, class N, class Env>
cudaError_t scan_without_init(Input input, Output output, Operator op, N n, const Env& given) {
  using accumulator = accumulator_t<Operator, value_t<Input>, value_t<Input>>;
  return drop_in::run(given, [&](const auto& options) {
    return scan<accumulator>(unwrap_input(input), unwrap(output), n, op, inclusive{}, accept_options(options));
  });
}

template <class Keys, class Input, class Output, class Operator, class N, class Equal, class Env>
cudaError_t scan_runs(Keys keys, Input input, Output output, Operator op, N n, Equal equal, const Env& given) {
  using accumulator = accumulator_t<Operator, value_t<Input>, value_t<Input>>;
  return drop_in::run(given, [&](const auto& options) {
    return scan_by_key<accumulator>(unwrap_input(keys), unwrap_input(input), unwrap(output), n, op, inclusive{}, equal,
                                    accept_options(options));
  });
}

template <bool Inclusive, class Input, class Output, class Operator, class Init, class N, class Env>
cudaError_t scan_from(Input input, Output output, Operator op, const Init& given_init, N n, const Env& given) {
  auto init = drop_in::as_init(cccl::unwrapped(given_init));
  using value = typename init_value<decltype(init)>::type;
  using accumulator = accumulator_t<Operator, value, value_t<Input>>;
  using held = std::conditional_t<std::is_same_v<value, decltype(init)>, accumulator, decltype(init)>;
  const std::conditional_t<Inclusive, inclusive_from<held>, held> start{convert<held>(init)};
  return drop_in::run(given, [&](const auto& options) {
    return scan<accumulator>(unwrap_input(input), unwrap(output), n, op, start, accept_options(options));
  });
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail::drop_in

namespace lockstep_cub {
inline namespace LOCKSTEP_DETAIL_BUILD {

struct DeviceScan {
  // `init` is a value, a FutureValue or a cuda::args::deferred.
  template <detail::range Input, detail::range Output, class Operator, class Init, class N,
            detail::environment Env = detail::empty_env>
  static cudaError_t ExclusiveScan(Input input, Output output, Operator op, Init init, N n, const Env& env = {}) {
    return detail::scan_from<false>(input, output, op, init, n, env);
  }

  template <detail::range Input, detail::range Output, class Operator, class Init, class N>
  static cudaError_t ExclusiveScan(void* storage, std::size_t& bytes, Input input, Output output, Operator op,
                                   Init init, N n, cudaStream_t stream = nullptr) {
    return ExclusiveScan(input, output, op, init, n, detail::two_phase(storage, bytes, stream));
  }

  template <detail::range Data, detail::not_range Operator, class Init, class N,
            detail::environment Env = detail::empty_env>
  static cudaError_t ExclusiveScan(Data data, Operator op, Init init, N n, const Env& env = {}) {
    return ExclusiveScan(data, data, op, init, n, env);
  }

  template <detail::range Data, detail::not_range Operator, class Init, class N>
  static cudaError_t ExclusiveScan(void* storage, std::size_t& bytes, Data data, Operator op, Init init, N n,
                                   cudaStream_t stream = nullptr) {
    return ExclusiveScan(data, op, init, n, detail::two_phase(storage, bytes, stream));
  }

  // The sums add in the type of item + item, whatever the output's type.
  template <detail::range Input, detail::range Output, class N, detail::environment Env = detail::empty_env>
  static cudaError_t ExclusiveSum(Input input, Output output, N n, const Env& env = {}) {
    return ExclusiveScan(input, output, cuda::std::plus<>{}, lockstep::detail::value_t<Input>{}, n, env);
  }

  template <detail::range Input, detail::range Output, class N>
  static cudaError_t ExclusiveSum(void* storage, std::size_t& bytes, Input input, Output output, N n,
                                  cudaStream_t stream = nullptr) {
    return ExclusiveSum(input, output, n, detail::two_phase(storage, bytes, stream));
  }

  template <detail::range Data, detail::not_range N, detail::environment Env = detail::empty_env>
  static cudaError_t ExclusiveSum(Data data, N n, const Env& env = {}) {
    return ExclusiveSum(data, data, n, env);
  }

  template <detail::range Data, detail::not_range N>
  static cudaError_t ExclusiveSum(void* storage, std::size_t& bytes, Data data, N n, cudaStream_t stream = nullptr) {
    return ExclusiveSum(data, n, detail::two_phase(storage, bytes, stream));
  }

  template <detail::range Input, detail::range Output, class Operator, class N,
            detail::environment Env = detail::empty_env>
  static cudaError_t InclusiveScan(Input input, Output output, Operator op, N n, const Env& env = {}) {
    return detail::scan_without_init(input, output, op, n, env);
  }

  template <detail::range Input, detail::range Output, class Operator, class N>
  static cudaError_t InclusiveScan(void* storage, std::size_t& bytes, Input input, Output output, Operator op, N n,
                                   cudaStream_t stream = nullptr) {
    return InclusiveScan(input, output, op, n, detail::two_phase(storage, bytes, stream));
  }

  template <detail::range Data, detail::not_range Operator, class N, detail::environment Env = detail::empty_env>
  static cudaError_t InclusiveScan(Data data, Operator op, N n, const Env& env = {}) {
    return InclusiveScan(data, data, op, n, env);
  }

  template <detail::range Data, detail::not_range Operator, class N>
  static cudaError_t InclusiveScan(void* storage, std::size_t& bytes, Data data, Operator op, N n,
                                   cudaStream_t stream = nullptr) {
    return InclusiveScan(data, op, n, detail::two_phase(storage, bytes, stream));
  }

  template <detail::range Input, detail::range Output, class Operator, class Init, class N,
            detail::environment Env = detail::empty_env>
  static cudaError_t InclusiveScanInit(Input input, Output output, Operator op, Init init, N n, const Env& env = {}) {
    return detail::scan_from<true>(input, output, op, init, n, env);
  }

  template <detail::range Input, detail::range Output, class Operator, class Init, class N>
  static cudaError_t InclusiveScanInit(void* storage, std::size_t& bytes, Input input, Output output, Operator op,
                                       Init init, N n, cudaStream_t stream = nullptr) {
    return InclusiveScanInit(input, output, op, init, n, detail::two_phase(storage, bytes, stream));
  }

  template <detail::range Input, detail::range Output, class N, detail::environment Env = detail::empty_env>
  static cudaError_t InclusiveSum(Input input, Output output, N n, const Env& env = {}) {
    return InclusiveScan(input, output, cuda::std::plus<>{}, n, env);
  }

  template <detail::range Input, detail::range Output, class N>
  static cudaError_t InclusiveSum(void* storage, std::size_t& bytes, Input input, Output output, N n,
                                  cudaStream_t stream = nullptr) {
    return InclusiveSum(input, output, n, detail::two_phase(storage, bytes, stream));
  }

  template <detail::range Data, detail::not_range N, detail::environment Env = detail::empty_env>
  static cudaError_t InclusiveSum(Data data, N n, const Env& env = {}) {
    return InclusiveSum(data, data, n, env);
  }

  template <detail::range Data, detail::not_range N>
  static cudaError_t InclusiveSum(void* storage, std::size_t& bytes, Data data, N n, cudaStream_t stream = nullptr) {
    return InclusiveSum(data, n, detail::two_phase(storage, bytes, stream));
  }

  // In the forms by key, the output may be the input or the keys.
  template <detail::range Keys, detail::range Input, detail::range Output, class Operator, class Init,
            class Equal = cuda::std::equal_to<>, class N = std::uint32_t, detail::environment Env = detail::empty_env>
  static cudaError_t ExclusiveScanByKey(Keys keys, Input input, Output output, Operator op, Init init, N n,
                                        Equal equal = {}, const Env& env = {}) {
    return detail::run(env, [&](const auto& options) {
      return lockstep::exclusive_scan_by_key(keys, input, output, n, op, init, equal, options);
    });
  }

  template <detail::range Keys, detail::range Input, detail::range Output, class Operator, class Init,
            class Equal = cuda::std::equal_to<>, class N = std::uint32_t>
  static cudaError_t ExclusiveScanByKey(void* storage, std::size_t& bytes, Keys keys, Input input, Output output,
                                        Operator op, Init init, N n, Equal equal = {}, cudaStream_t stream = nullptr) {
    return ExclusiveScanByKey(keys, input, output, op, init, n, equal, detail::two_phase(storage, bytes, stream));
  }

  template <detail::range Keys, detail::range Input, detail::range Output, class Equal = cuda::std::equal_to<>,
            class N = std::uint32_t, detail::environment Env = detail::empty_env>
  static cudaError_t ExclusiveSumByKey(Keys keys, Input input, Output output, N n, Equal equal = {},
                                       const Env& env = {}) {
    return ExclusiveScanByKey(keys, input, output, cuda::std::plus<>{}, lockstep::detail::value_t<Input>{}, n, equal,
                              env);
  }

  template <detail::range Keys, detail::range Input, detail::range Output, class Equal = cuda::std::equal_to<>,
            class N = std::uint32_t>
  static cudaError_t ExclusiveSumByKey(void* storage, std::size_t& bytes, Keys keys, Input input, Output output, N n,
                                       Equal equal = {}, cudaStream_t stream = nullptr) {
    return ExclusiveSumByKey(keys, input, output, n, equal, detail::two_phase(storage, bytes, stream));
  }

  template <detail::range Keys, detail::range Input, detail::range Output, class Operator,
            class Equal = cuda::std::equal_to<>, class N = std::uint32_t, detail::environment Env = detail::empty_env>
  static cudaError_t InclusiveScanByKey(Keys keys, Input input, Output output, Operator op, N n, Equal equal = {},
                                        const Env& env = {}) {
    return detail::scan_runs(keys, input, output, op, n, equal, env);
  }

  template <detail::range Keys, detail::range Input, detail::range Output, class Operator,
            class Equal = cuda::std::equal_to<>, class N = std::uint32_t>
  static cudaError_t InclusiveScanByKey(void* storage, std::size_t& bytes, Keys keys, Input input, Output output,
                                        Operator op, N n, Equal equal = {}, cudaStream_t stream = nullptr) {
    return InclusiveScanByKey(keys, input, output, op, n, equal, detail::two_phase(storage, bytes, stream));
  }

  template <detail::range Keys, detail::range Input, detail::range Output, class Equal = cuda::std::equal_to<>,
            class N = std::uint32_t, detail::environment Env = detail::empty_env>
  static cudaError_t InclusiveSumByKey(Keys keys, Input input, Output output, N n, Equal equal = {},
                                       const Env& env = {}) {
    return InclusiveScanByKey(keys, input, output, cuda::std::plus<>{}, n, equal, env);
  }

  template <detail::range Keys, detail::range Input, detail::range Output, class Equal = cuda::std::equal_to<>,
            class N = std::uint32_t>
  static cudaError_t InclusiveSumByKey(void* storage, std::size_t& bytes, Keys keys, Input input, Output output, N n,
                                       Equal equal = {}, cudaStream_t stream = nullptr) {
    return InclusiveSumByKey(keys, input, output, n, equal, detail::two_phase(storage, bytes, stream));
  }
};

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep_cub
