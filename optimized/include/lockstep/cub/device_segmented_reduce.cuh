// cub::DeviceSegmentedReduce, on the reductions over segments and rows.
#pragma once

#include <cstddef>
#include <cstdint>

#include <lockstep/cub/device_reduce.cuh>

namespace lockstep::detail::drop_in {

// CUB is not told how many items there are.
template <class Begins, class Ends>
auto between(Begins begins, Ends ends, std::int64_t count) {
  return segments(begins, ends, count, INT64_MAX);
}

inline namespace LOCKSTEP_DETAIL_BUILD {

template <bool Largest, class Input, class Output, class N, class Env>
cudaError_t find_positions(Input input, Output output, const N& n, const Env& given) {
  using item = value_t<Input>;
  using order = order_by<item, Largest, cuda::std::less<>>;
  using store =
      store_cub_position<output_of_segment<decltype(unwrap(output))>, no_output, are_rows<decltype(make_segments(n))>>;
  const arg_reducer<item, order, store> reducer{{}, {{unwrap(output)}, {}}, order::empty_result()};
  return drop_in::run(given, [&](const auto& options) {
    return dispatch_segmented_reduce(unwrap_input(input), make_segments(n), reducer, accept_options(options),
                                     unwrap(output));
  });
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail::drop_in

namespace lockstep_cub {
inline namespace LOCKSTEP_DETAIL_BUILD {

struct DeviceSegmentedReduce {
  // Each function takes the offsets of the segments, or one size for all of them.
  template <detail::range Input, detail::range Output, detail::range Begins, detail::range Ends, class Operator,
            class Init, detail::environment Env = detail::empty_env>
  static cudaError_t Reduce(Input input, Output output, std::int64_t count, Begins begins, Ends ends, Operator op,
                            Init init, const Env& env = {}) {
    return DeviceReduce::Reduce(input, output, detail::between(begins, ends, count), op, init, env);
  }

  template <detail::range Input, detail::range Output, detail::range Begins, detail::range Ends, class Operator,
            class Init>
  static cudaError_t Reduce(void* storage, std::size_t& bytes, Input input, Output output, std::int64_t count,
                            Begins begins, Ends ends, Operator op, Init init, cudaStream_t stream = nullptr) {
    return Reduce(input, output, count, begins, ends, op, init, detail::two_phase(storage, bytes, stream));
  }

  template <detail::range Input, detail::range Output, class Operator, class Init,
            detail::environment Env = detail::empty_env>
  static cudaError_t Reduce(Input input, Output output, std::int64_t count, int size, Operator op, Init init,
                            const Env& env = {}) {
    return DeviceReduce::Reduce(input, output, lockstep::rows(count, size), op, init, env);
  }

  template <detail::range Input, detail::range Output, class Operator, class Init>
  static cudaError_t Reduce(void* storage, std::size_t& bytes, Input input, Output output, std::int64_t count, int size,
                            Operator op, Init init, cudaStream_t stream = nullptr) {
    return Reduce(input, output, count, size, op, init, detail::two_phase(storage, bytes, stream));
  }

  template <detail::range Input, detail::range Output, detail::range Begins, detail::range Ends,
            detail::environment Env = detail::empty_env>
  static cudaError_t Sum(Input input, Output output, std::int64_t count, Begins begins, Ends ends,
                         const Env& env = {}) {
    return DeviceReduce::Sum(input, output, detail::between(begins, ends, count), env);
  }

  template <detail::range Input, detail::range Output, detail::range Begins, detail::range Ends>
  static cudaError_t Sum(void* storage, std::size_t& bytes, Input input, Output output, std::int64_t count,
                         Begins begins, Ends ends, cudaStream_t stream = nullptr) {
    return Sum(input, output, count, begins, ends, detail::two_phase(storage, bytes, stream));
  }

  template <detail::range Input, detail::range Output, detail::environment Env = detail::empty_env>
  static cudaError_t Sum(Input input, Output output, std::int64_t count, int size, const Env& env = {}) {
    return DeviceReduce::Sum(input, output, lockstep::rows(count, size), env);
  }

  template <detail::range Input, detail::range Output>
  static cudaError_t Sum(void* storage, std::size_t& bytes, Input input, Output output, std::int64_t count, int size,
                         cudaStream_t stream = nullptr) {
    return Sum(input, output, count, size, detail::two_phase(storage, bytes, stream));
  }

  // These two start from the input type's finite limit.
  template <detail::range Input, detail::range Output, detail::range Begins, detail::range Ends,
            detail::environment Env = detail::empty_env>
  static cudaError_t Min(Input input, Output output, std::int64_t count, Begins begins, Ends ends,
                         const Env& env = {}) {
    return detail::find_limit<false, lockstep::detail::value_t<Input>>(input, output,
                                                                       detail::between(begins, ends, count), env);
  }

  template <detail::range Input, detail::range Output, detail::range Begins, detail::range Ends>
  static cudaError_t Min(void* storage, std::size_t& bytes, Input input, Output output, std::int64_t count,
                         Begins begins, Ends ends, cudaStream_t stream = nullptr) {
    return Min(input, output, count, begins, ends, detail::two_phase(storage, bytes, stream));
  }

  template <detail::range Input, detail::range Output, detail::environment Env = detail::empty_env>
  static cudaError_t Min(Input input, Output output, std::int64_t count, int size, const Env& env = {}) {
    return detail::find_limit<false, lockstep::detail::value_t<Input>>(input, output, lockstep::rows(count, size), env);
  }

  template <detail::range Input, detail::range Output>
  static cudaError_t Min(void* storage, std::size_t& bytes, Input input, Output output, std::int64_t count, int size,
                         cudaStream_t stream = nullptr) {
    return Min(input, output, count, size, detail::two_phase(storage, bytes, stream));
  }

  template <detail::range Input, detail::range Output, detail::range Begins, detail::range Ends,
            detail::environment Env = detail::empty_env>
  static cudaError_t Max(Input input, Output output, std::int64_t count, Begins begins, Ends ends,
                         const Env& env = {}) {
    return detail::find_limit<true, lockstep::detail::value_t<Input>>(input, output,
                                                                      detail::between(begins, ends, count), env);
  }

  template <detail::range Input, detail::range Output, detail::range Begins, detail::range Ends>
  static cudaError_t Max(void* storage, std::size_t& bytes, Input input, Output output, std::int64_t count,
                         Begins begins, Ends ends, cudaStream_t stream = nullptr) {
    return Max(input, output, count, begins, ends, detail::two_phase(storage, bytes, stream));
  }

  template <detail::range Input, detail::range Output, detail::environment Env = detail::empty_env>
  static cudaError_t Max(Input input, Output output, std::int64_t count, int size, const Env& env = {}) {
    return detail::find_limit<true, lockstep::detail::value_t<Input>>(input, output, lockstep::rows(count, size), env);
  }

  template <detail::range Input, detail::range Output>
  static cudaError_t Max(void* storage, std::size_t& bytes, Input input, Output output, std::int64_t count, int size,
                         cudaStream_t stream = nullptr) {
    return Max(input, output, count, size, detail::two_phase(storage, bytes, stream));
  }

  // Each output is a pair of an index within the segment and the item. An empty segment gives index 1.
  template <detail::range Input, detail::range Output, detail::range Begins, detail::range Ends,
            detail::environment Env = detail::empty_env>
  static cudaError_t ArgMin(Input input, Output output, std::int64_t count, Begins begins, Ends ends,
                            const Env& env = {}) {
    return detail::find_positions<false>(input, output, detail::between(begins, ends, count), env);
  }

  template <detail::range Input, detail::range Output, detail::range Begins, detail::range Ends>
  static cudaError_t ArgMin(void* storage, std::size_t& bytes, Input input, Output output, std::int64_t count,
                            Begins begins, Ends ends, cudaStream_t stream = nullptr) {
    return ArgMin(input, output, count, begins, ends, detail::two_phase(storage, bytes, stream));
  }

  template <detail::range Input, detail::range Output, detail::environment Env = detail::empty_env>
  static cudaError_t ArgMin(Input input, Output output, std::int64_t count, int size, const Env& env = {}) {
    return detail::find_positions<false>(input, output, lockstep::rows(count, size), env);
  }

  template <detail::range Input, detail::range Output>
  static cudaError_t ArgMin(void* storage, std::size_t& bytes, Input input, Output output, std::int64_t count, int size,
                            cudaStream_t stream = nullptr) {
    return ArgMin(input, output, count, size, detail::two_phase(storage, bytes, stream));
  }

  template <detail::range Input, detail::range Output, detail::range Begins, detail::range Ends,
            detail::environment Env = detail::empty_env>
  static cudaError_t ArgMax(Input input, Output output, std::int64_t count, Begins begins, Ends ends,
                            const Env& env = {}) {
    return detail::find_positions<true>(input, output, detail::between(begins, ends, count), env);
  }

  template <detail::range Input, detail::range Output, detail::range Begins, detail::range Ends>
  static cudaError_t ArgMax(void* storage, std::size_t& bytes, Input input, Output output, std::int64_t count,
                            Begins begins, Ends ends, cudaStream_t stream = nullptr) {
    return ArgMax(input, output, count, begins, ends, detail::two_phase(storage, bytes, stream));
  }

  template <detail::range Input, detail::range Output, detail::environment Env = detail::empty_env>
  static cudaError_t ArgMax(Input input, Output output, std::int64_t count, int size, const Env& env = {}) {
    return detail::find_positions<true>(input, output, lockstep::rows(count, size), env);
  }

  template <detail::range Input, detail::range Output>
  static cudaError_t ArgMax(void* storage, std::size_t& bytes, Input input, Output output, std::int64_t count, int size,
                            cudaStream_t stream = nullptr) {
    return ArgMax(input, output, count, size, detail::two_phase(storage, bytes, stream));
  }
};

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep_cub
