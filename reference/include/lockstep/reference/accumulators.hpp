// The types that sums, scans and reduce_by_key compute in.
#pragma once

#include <concepts>
#include <type_traits>

#include <lockstep/reference/numbers.hpp>

namespace lockstep::detail::host {

// Whether a sum may accumulate in an output type that is not a built-in number. An aggregate that is assignable from
// Item is excluded: constructing it from an Item would initialise its first member, which need not be the one that the
// assignment sets.
template <class Output, class Item>
concept holds_sums_of =
    sizeof(Output) >= sizeof(Item) && std::is_constructible_v<Output, const Item&> && requires(const Output& sum) {
      sum + sum;
    } && (std::is_same_v<Output, Item> || !std::is_aggregate_v<Output> || !std::is_assignable_v<Output&, const Item&>);

// What a sum adds in: the wider of the two after promotion, and a float if either is one.
template <class Item, class Output>
auto sum_type() {
  if constexpr (!number<Item> || !number<Output>) {
    if constexpr (holds_sums_of<Output, Item>) {
      return std::type_identity<Output>{};
    } else if constexpr (number<Item>) {
      return sum_type<Item, Item>();
    } else {
      return std::type_identity<Item>{};
    }
  } else if constexpr (floating<Item> && sizeof(Item) < sizeof(float)) {
    return sum_type<float, Output>();
  } else if constexpr (floating<Output> && sizeof(Output) < sizeof(float)) {
    return sum_type<Item, float>();
  } else if constexpr (integer<Item> && integer<Output>) {
    using item = decltype(+Item{});
    return std::type_identity<std::conditional_t<(sizeof(Output) > sizeof(item)), Output, item>>{};
  } else {
    return std::type_identity<decltype(Item{} + Output{})>{};
  }
}

template <class Item, class Output>
using sum_t = typename decltype(sum_type<std::remove_const_t<Item>, Output>())::type;

template <class Accumulator, class Item>
Accumulator zero_of() {
  if constexpr (std::is_default_constructible_v<Accumulator>) {
    return Accumulator{};
  } else {
    return static_cast<Accumulator>(Item{});
  }
}

// The accumulator of a call without an init: a sum's for a transparent operator such as std::plus<>, if that works in
// it, and otherwise the type of op(item, item).
template <class Operator, class Item, class Output>
auto accumulator_for_output() {
  using wide = sum_t<Item, Output>;
  if constexpr (requires(Operator op, wide value) {
                  typename Operator::is_transparent;
                  { op(value, value) } -> std::same_as<wide>;
                }) {
    return std::type_identity<wide>{};
  } else {
    return std::decay<std::invoke_result_t<Operator&, Item&, Item&>>{};
  }
}

template <class Operator, class Item, class Output>
using accumulator_for_output_t = typename decltype(accumulator_for_output<Operator, Item, Output>())::type;

}  // namespace lockstep::detail::host
