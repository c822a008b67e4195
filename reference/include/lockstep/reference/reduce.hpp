// What the reductions mean. Each returns what its kernel writes.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <span>
#include <type_traits>

#include <lockstep/reference/accumulators.hpp>
#include <lockstep/reference/exact_sum.hpp>
#include <lockstep/reference/numbers.hpp>
#include <lockstep/reference/ranges.hpp>

namespace lockstep::reference {

template <class T>
struct arg_result {
  T value;
  std::int64_t index;
};

}  // namespace lockstep::reference

namespace lockstep::detail::host {

// The order of min and max, for anything but NaN.
template <class T>
bool is_below(const T& a, const T& b) {
  if constexpr (floating<T>) {
    const double x = to_double(a), y = to_double(b);
    return x < y || (x == y && std::signbit(x) && !std::signbit(y));
  } else {
    return a < b;
  }
}

template <class T>
T end_of_range(bool upper) {
  if constexpr (floating<T>) {
    return with_bits<T>(format<T>::infinity | (upper ? 0 : format<T>::sign));
  } else {
    return upper ? std::numeric_limits<T>::max() : std::numeric_limits<T>::lowest();
  }
}

template <class T, class Beats>
reference::arg_result<T> first_best(std::span<const T> items, const T& empty_result, Beats beats) {
  const T* best = nullptr;
  for (const T& item : items) {
    if (!is_nan(item) && (best == nullptr || beats(item, *best))) best = &item;
  }
  if (best == nullptr) return {empty_result, -1};
  return {*best, best - items.data()};
}

}  // namespace lockstep::detail::host

namespace lockstep::reference {

// The kernels may group and order the items in any way, so `op` must be associative and commutative.
template <class T, std::size_t Extent, class Operator, class Function, class Init>
auto transform_reduce(std::span<T, Extent> items, Operator op, Function f, Init init) {
  using accumulator = std::decay_t<decltype(op(init, f(items[0])))>;
  auto total = static_cast<accumulator>(init);
  for (auto& item : items) total = op(total, static_cast<accumulator>(f(item)));
  return total;
}

template <class T, std::size_t Extent, class Operator, class Init>
auto reduce(std::span<T, Extent> items, Operator op, Init init) {
  return reference::transform_reduce(items, op, std::identity{}, init);
}

// The sum for an output of type `Output`, which is the items' type unless given. Integers wrap. A floating-point sum
// is the exact one, rounded once: gpu_to_gpu gives these bits, and the other levels come within their rounding errors.
template <class Output = void, class T, std::size_t Extent>
auto sum(std::span<T, Extent> items) {
  namespace host = detail::host;
  using item = std::remove_const_t<T>;
  using output = std::conditional_t<std::is_void_v<Output>, item, Output>;

  if constexpr (host::integer<item> && host::integer<output>) {
    __uint128_t total = 0;
    for (const item each : items) total += static_cast<__uint128_t>(each);
    using accumulator = decltype(item{} + output{});
    return static_cast<output>(static_cast<accumulator>(total));
  } else if constexpr (host::floating<output> && host::number<item>) {
    return exact_sum<output>(items);
  } else if constexpr (host::integer<output> && host::floating<item>) {
    return static_cast<output>(exact_sum<std::conditional_t<sizeof(item) == 8, double, float>>(items));
  } else {
    using accumulator = host::sum_t<item, output>;
    auto total = host::zero_of<accumulator, item>();
    for (const item& each : items) total = total + host::converted<accumulator>(each);
    return static_cast<output>(total);
  }
}

// The smallest item and the lowest index that holds it. NaN is skipped, and -0 is below +0. If there are no items, or
// only NaNs, the value is +inf or the type's largest, and the index is -1.
template <class T, std::size_t Extent>
auto arg_min(std::span<T, Extent> items) {
  using item = std::remove_const_t<T>;
  return detail::host::first_best<item>(items, detail::host::end_of_range<item>(true), detail::host::is_below<item>);
}

template <class T, std::size_t Extent>
auto arg_max(std::span<T, Extent> items) {
  using item = std::remove_const_t<T>;
  return detail::host::first_best<item>(items, detail::host::end_of_range<item>(false),
                                        [](const item& a, const item& b) { return detail::host::is_below(b, a); });
}

template <class T, std::size_t Extent>
auto min(std::span<T, Extent> items) {
  return arg_min(items).value;
}

template <class T, std::size_t Extent>
auto max(std::span<T, Extent> items) {
  return arg_max(items).value;
}

}  // namespace lockstep::reference
