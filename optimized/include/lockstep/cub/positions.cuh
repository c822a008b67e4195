// CUB's ArgMin and ArgMax. Unlike arg_min and arg_max they take a comparator, treat -0 and +0 as equal, and give index
// 1 for no items.
#pragma once

#include <cstdint>
#include <cuda/std/functional>
#include <cuda/std/limits>
#include <cuda/std/utility>
#include <type_traits>

#include <lockstep/cub/forms.cuh>
#include <lockstep/cub/types.cuh>
#include <lockstep/reduce/dispatch.cuh>

namespace lockstep::detail::drop_in {

template <class T, bool Largest, class Less>
struct order_by {
  using key = T;
  static constexpr bool is_natural = one_of<Less, cuda::std::less<>, cuda::std::less<T>>;
  mutable Less less;

  __device__ static T to_key(const T& item) { return item; }
  __device__ static T from_key(const T& best) { return best; }
  __device__ static bool is_nan(const T& /*best*/) { return false; }

  // Under `<` alone, the answer with a NaN would depend on how the items are grouped. Here a NaN loses to any number.
  [[nodiscard]] __device__ bool wins(const T& a, const T& b) const {
    if constexpr (is_natural && floating<T>) {
      const auto x = convert<promoted_t<T>>(a), y = convert<promoted_t<T>>(b);
      return x == x && !(Largest ? x <= y : y <= x);
    } else {
      return Largest ? less(b, a) : less(a, b);
    }
  }

  static T empty_result() {
    using limits = cuda::std::numeric_limits<T>;
    if constexpr (is_natural && limits::is_specialized) {
      return Largest ? limits::lowest() : limits::max();
    } else {
      return T{};
    }
  }
};

// With no IndexOutput, the one output takes a KeyValuePair or a pair. If it names no type, it gets what CUB writes: a
// pair for segments of one size (`AreRows`), and otherwise a KeyValuePair.
template <class Output, class IndexOutput, bool AreRows = false>
struct store_cub_position {
  Output output;
  IndexOutput index_output;

  template <class T>
  __device__ void operator()(const T& value, std::int64_t found) {
    using pair = value_t<Output>;
    const std::int64_t index = found < 0 ? 1 : found;
    if constexpr (!std::is_same_v<IndexOutput, no_output>) {
      write_result(output, value);
      write_result(index_output, index);
    } else if constexpr (requires { typename pair::Key; }) {
      *output = pair(static_cast<typename pair::Key>(index), convert<typename pair::Value>(value));
    } else if constexpr (requires { typename pair::first_type; }) {
      *output = pair(static_cast<typename pair::first_type>(index), convert<typename pair::second_type>(value));
    } else if constexpr (AreRows) {
      *output = cuda::std::pair<int, T>(static_cast<int>(index), value);
    } else {
      *output = lockstep_cub::KeyValuePair<int, T>(static_cast<int>(index), value);
    }
  }
};

inline namespace LOCKSTEP_DETAIL_BUILD {

template <bool Largest, class Input, class Output, class IndexOutput, class Less, class Env>
cudaError_t find_position(Input input, Output output, IndexOutput index_output, std::int64_t n, Less less,
                          const Env& given) {
  using item = value_t<Input>;
  using order = order_by<item, Largest, Less>;
  using store = store_cub_position<decltype(unwrap(output)), decltype(unwrap(index_output))>;
  const arg_reducer<item, order, store> reducer{
      {{less}}, {unwrap(output), unwrap(index_output)}, order::empty_result()};
  return drop_in::run(given, [&](const auto& options) -> status {
    LOCKSTEP_DETAIL_TRY(check_index_type<value_t<IndexOutput>>(saturate(n)));
    const footprint value(unwrap(output), 1), index(unwrap(index_output), 1);
    // For no items, CUB's form with two outputs writes nothing, so those may be null.
    const bool is_unwanted = n == 0 && !std::is_same_v<IndexOutput, no_output> && (value.is_null() || index.is_null());
    if (is_unwanted && !settings_of(accept_options(options)).query) return {};
    return dispatch_reduce(unwrap_input(input), make_count(n), reducer, accept_options(options), value, index);
  });
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail::drop_in
