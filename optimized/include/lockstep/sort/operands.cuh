// The keys and the values as the caller gave them, the checks on their addresses, and their form for the kernels.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include <lockstep/call/ranges.cuh>
#include <lockstep/onesweep/job.cuh>
#include <lockstep/sort/options.cuh>

namespace lockstep::detail {

template <class T>
concept sort_range = !requires(T given) { given.alternate(); };

// One column as the caller gave it.
template <class T, class Input, bool AreHalves = false>
struct sort_operand {
  using item = T;
  static constexpr bool are_halves = AreHalves;
  Input input;
  T* output;
  double_buffer<T>* halves = nullptr;  // if these are its current and alternate halves
  bool is_wanted = true;
};

template <class Input, class Output>
auto operand_of(Input input, Output output) {
  using pointer = decltype(unwrap(output));
  static_assert(std::is_pointer_v<pointer>, "lockstep: a sort's outputs are pointers");
  return sort_operand<std::remove_pointer_t<pointer>, decltype(unwrap_input(input))>{unwrap_input(input),
                                                                                     unwrap(output)};
}

template <class T>
auto operand_of(double_buffer<T>& halves) {
  return sort_operand<T, const T*, true>{halves.current(), halves.alternate(), &halves};
}

// For keys that have no output.
template <class Input>
auto unwanted_operand_of(Input input) {
  auto made = operand_of(input, static_cast<value_t<Input>*>(nullptr));
  made.is_wanted = false;
  return made;
}

struct no_operand {};

template <class T, class Input, bool AreHalves>
auto column_of(const sort_operand<T, Input, AreHalves>& given) {
  using stored = stored_t<T>;
  auto* output = reinterpret_cast<stored*>(given.output);
  if constexpr (std::is_same_v<Input, const T*>) {
    return column<stored, const stored*>{reinterpret_cast<const stored*>(given.input), output, nullptr};
  } else if constexpr (std::is_same_v<Input, index_input>) {
    return column<stored, index_reader<stored>>{{}, output, nullptr};
  } else {
    static_assert(!std::is_pointer_v<Input>, "lockstep: a sort's input and output hold the same type");
    return column<stored, stored_reader<Input, T>>{{given.input}, output, nullptr};
  }
}

inline no_column column_of(no_operand /*given*/) { return {}; }

struct operand_ranges {
  footprint input, output;
  bool are_halves = false;

  operand_ranges(no_operand /*given*/, std::int64_t /*items*/) {}

  template <class T, class Input, bool AreHalves>
  operand_ranges(const sort_operand<T, Input, AreHalves>& given, std::int64_t items)
      : input(given.input, items), output(given.output, items), are_halves(AreHalves) {}

  [[nodiscard]] bool is_in_place() const {
    return !are_halves && input.overlaps(output) && input.begin == output.begin;
  }

  // A double buffer's current half is written too.
  [[nodiscard]] footprint written_input() const { return are_halves ? input : footprint{}; }

  status check(const operand_ranges& other) const {
    if (input.is_null() || output.is_null()) return refuse("a range of keys or values is a null pointer");
    if (input.overlaps(output) && !is_in_place()) {
      return refuse(are_halves ? "the halves of a double_buffer overlap" : "an output partly overlaps its input");
    }
    if (output.overlaps_any({other.input, other.output}) || written_input().overlaps(other.input)) {
      return refuse("the keys overlap the values or indices");
    }
    return {};
  }
};

// One half of a double buffer gets the result, and the other is the spare place.
template <class Column, class Operand>
void assign_halves(Column& items, const Operand& given, bool ends_in_alternate) {
  if constexpr (!std::is_same_v<Column, no_column>) {
    items.spare = reinterpret_cast<typename Column::stored*>(given.halves->current());
    if (!ends_in_alternate) std::swap(items.spare, items.result);
  }
}

}  // namespace lockstep::detail
