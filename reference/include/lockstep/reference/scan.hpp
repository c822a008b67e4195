// What the scans mean. The output may be the input. Each throws std::invalid_argument for ranges of different sizes.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <type_traits>

#include <lockstep/reference/ranges.hpp>

namespace lockstep::detail::host {

// What a sum adds in: the wider of the two after promotion, and a float if either is one.
template <class Item, class Output>
auto sum_type() {
  if constexpr (floating<Item> && sizeof(Item) < sizeof(float)) {
    return sum_type<float, Output>();
  } else if constexpr (floating<Output> && sizeof(Output) < sizeof(float)) {
    return sum_type<Item, float>();
  } else if constexpr (integer<Item> && integer<Output>) {
    using item = decltype(+Item{});
    return std::conditional_t<(sizeof(Output) > sizeof(item)), Output, item>{};
  } else if constexpr (number<Item> && number<Output>) {
    return Item{} + Output{};
  } else {
    return std::conditional_t<sizeof(Output) >= sizeof(Item) && std::is_constructible_v<Output, Item>, Output, Item>{};
  }
}

template <class T>
T wrapping_sum(const T& a, const T& b) {
  if constexpr (integer<T>) {
    return static_cast<T>(static_cast<__uint128_t>(a) + static_cast<__uint128_t>(b));
  } else {
    return a + b;
  }
}

template <class Accumulator, class T, class Output, class Operator>
void scan_inclusively(std::span<T> items, std::span<Output> output, Operator op) {
  require_same_size(items.size(), output.size());
  std::optional<Accumulator> total;
  for (std::size_t i = 0; i < items.size(); ++i) {
    const auto item = converted<Accumulator>(items[i]);
    total.emplace(total ? converted<Accumulator>(op(*total, item)) : item);
    output[i] = converted<Output>(*total);
  }
}

template <class Accumulator, class T, class Output, class Operator>
void scan_exclusively(std::span<T> items, std::span<Output> output, Operator op, Accumulator total) {
  require_same_size(items.size(), output.size());
  for (std::size_t i = 0; i < items.size(); ++i) {
    const auto item = converted<Accumulator>(items[i]);
    output[i] = converted<Output>(total);
    total = converted<Accumulator>(op(total, item));
  }
}

}  // namespace lockstep::detail::host

// These combine from the left. The kernels keep the items' order and may group them in any way, so `op` must be
// associative. Floating-point sums then agree within their rounding errors.
namespace lockstep::reference {

template <class T, std::size_t N, class Output, std::size_t M, class Operator>
void inclusive_scan(std::span<T, N> items, std::span<Output, M> output, Operator op) {
  detail::host::scan_inclusively<std::decay_t<decltype(op(items[0], items[0]))>, T, Output>(items, output, op);
}

template <class T, std::size_t N, class Output, std::size_t M, class Operator, class Init>
void exclusive_scan(std::span<T, N> items, std::span<Output, M> output, Operator op, Init init) {
  using accumulator = std::decay_t<decltype(op(init, items[0]))>;
  detail::host::scan_exclusively<accumulator, T, Output>(items, output, op, detail::host::converted<accumulator>(init));
}

template <class T, std::size_t N, class Output, std::size_t M>
void inclusive_sum(std::span<T, N> items, std::span<Output, M> output) {
  using accumulator = decltype(detail::host::sum_type<std::remove_const_t<T>, Output>());
  detail::host::scan_inclusively<accumulator, T, Output>(items, output, detail::host::wrapping_sum<accumulator>);
}

template <class T, std::size_t N, class Output, std::size_t M>
void exclusive_sum(std::span<T, N> items, std::span<Output, M> output) {
  using accumulator = decltype(detail::host::sum_type<std::remove_const_t<T>, Output>());
  detail::host::scan_exclusively<accumulator, T, Output>(items, output, detail::host::wrapping_sum<accumulator>, {});
}

}  // namespace lockstep::reference
