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
template <class T, class Input, bool IsDoubleBuffer = false>
struct sort_operand {
  using item = T;
  static constexpr bool is_double_buffer = IsDoubleBuffer;
  Input input;
  T* output;
  double_buffer<T>* buffers = nullptr;  // set if IsDoubleBuffer: `input` and `output` are its current and alternate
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
auto operand_of(double_buffer<T>& buffers) {
  return sort_operand<T, const T*, true>{buffers.current(), buffers.alternate(), &buffers};
}

// For keys that have no output.
template <class Input>
auto unwanted_operand_of(Input input) {
  auto made = operand_of(input, static_cast<value_t<Input>*>(nullptr));
  made.is_wanted = false;
  return made;
}

struct no_operand {};

template <class T, class Input, bool IsDoubleBuffer>
auto column_of(const sort_operand<T, Input, IsDoubleBuffer>& given) {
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
  bool is_double_buffer = false;

  operand_ranges(no_operand /*given*/, std::int64_t /*items*/) {}

  template <class T, class Input, bool IsDoubleBuffer>
  operand_ranges(const sort_operand<T, Input, IsDoubleBuffer>& given, std::int64_t items)
      : input(given.input, items), output(given.output, items), is_double_buffer(IsDoubleBuffer) {}

  [[nodiscard]] bool is_in_place() const {
    return !is_double_buffer && input.overlaps(output) && input.begin == output.begin;
  }

  // A double buffer's current array is overwritten too.
  [[nodiscard]] footprint written_input() const { return is_double_buffer ? input : footprint{}; }

  status check(const operand_ranges& other) const {
    if (input.is_null() || output.is_null()) return refuse("a range of keys or values is a null pointer");
    if (input.overlaps(output) && !is_in_place()) {
      return refuse(is_double_buffer ? "the halves of a double_buffer overlap" : "an output partly overlaps its input");
    }
    if (output.overlaps_any({other.input, other.output}) || written_input().overlaps(other.input)) {
      return refuse("the keys overlap the values or indices");
    }
    return {};
  }
};

// One array of a double buffer gets the result, and the kernels use the other as their alternate buffer.
template <class Column, class Operand>
void assign_double_buffer(Column& items, const Operand& given, bool flips_selector) {
  if constexpr (!std::is_same_v<Column, no_column>) {
    items.alternate = reinterpret_cast<typename Column::stored*>(given.buffers->current());
    if (!flips_selector) std::swap(items.alternate, items.result);
  }
}

}  // namespace lockstep::detail
