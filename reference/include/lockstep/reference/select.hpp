// What the selections mean. Each returns the count that its kernel writes, and leaves the rest of the output alone.
// Each throws std::invalid_argument for ranges of different sizes.
#pragma once

#include <cstddef>
#include <span>
#include <type_traits>
#include <vector>

#include <lockstep/reference/accumulators.hpp>
#include <lockstep/reference/ranges.hpp>

namespace lockstep::detail::host {

// All the choices are made first, since the output may be an input.
template <class IsSelected>
std::vector<bool> choices(std::size_t size, IsSelected is_selected) {
  std::vector<bool> selected(size);
  for (std::size_t i = 0; i < size; ++i) selected[i] = is_selected(i);
  return selected;
}

struct are_equal {
  template <class T>
  bool operator()(const T& a, const T& b) const {
    if constexpr (floating<T>) {
      return to_double(a) == to_double(b);
    } else {
      return a == b;
    }
  }
};

template <class T, class Equal = are_equal>
std::vector<bool> run_starts(std::span<T> items, Equal equal = {}) {
  return choices(items.size(), [&](std::size_t i) { return i == 0 || !equal(items[i - 1], items[i]); });
}

template <class T, class Output>
std::size_t keep(std::span<T> items, const std::vector<bool>& selected, std::span<Output> output, bool partitions) {
  require_same_size(items.size(), selected.size(), output.size());
  std::size_t front = 0, back = output.size();
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (selected[i]) {
      host::assign(output[front++], items[i]);
    } else if (partitions) {
      host::assign(output[--back], items[i]);
    }
  }
  return front;
}

}  // namespace lockstep::detail::host

namespace lockstep::reference {

// In select_if, select_flagged and unique, the output may be an input.
template <class T, std::size_t N, class Output, std::size_t M, class Predicate>
std::size_t select_if(std::span<T, N> items, std::span<Output, M> output, Predicate predicate) {
  const auto selected = detail::host::choices(items.size(), [&](std::size_t i) { return bool(predicate(items[i])); });
  return detail::host::keep<T, Output>(items, selected, output, false);
}

template <class T, std::size_t N, class Flag, std::size_t F, class Output, std::size_t M>
std::size_t select_flagged(std::span<T, N> items, std::span<Flag, F> flags, std::span<Output, M> output) {
  const auto is_set = [&](std::size_t i) { return detail::host::converted<bool>(flags[i]); };
  return detail::host::keep<T, Output>(items, detail::host::choices(flags.size(), is_set), output, false);
}

// Keeps each item that is not == the one before it: every NaN, and the first of neighbouring zeros.
template <class T, std::size_t N, class Output, std::size_t M>
std::size_t unique(std::span<T, N> items, std::span<Output, M> output) {
  return detail::host::keep<T, Output>(items, detail::host::run_starts<T>(items), output, false);
}

// The rejected items fill the output from its end backwards.
template <class T, std::size_t N, class Output, std::size_t M, class Predicate>
std::size_t partition_if(std::span<T, N> items, std::span<Output, M> output, Predicate predicate) {
  const auto selected = detail::host::choices(items.size(), [&](std::size_t i) { return bool(predicate(items[i])); });
  return detail::host::keep<T, Output>(items, selected, output, true);
}

template <class T, std::size_t N, class Flag, std::size_t F, class Output, std::size_t M>
std::size_t partition_flagged(std::span<T, N> items, std::span<Flag, F> flags, std::span<Output, M> output) {
  const auto is_set = [&](std::size_t i) { return detail::host::converted<bool>(flags[i]); };
  return detail::host::keep<T, Output>(items, detail::host::choices(flags.size(), is_set), output, true);
}

// For each run of equal keys, its first key and its values combined in order. The kernels may group them in any way.
template <class Key, std::size_t N, class KeyOutput, std::size_t M, class Value, std::size_t P, class Output,
          std::size_t Q, class Operator, class Equal = detail::host::are_equal>
std::size_t reduce_by_key(std::span<Key, N> keys, std::span<KeyOutput, M> keys_output, std::span<Value, P> values,
                          std::span<Output, Q> output, Operator op, Equal equal = {}) {
  namespace host = detail::host;
  using accumulator = host::accumulator_for_output_t<Operator, Value, Output>;
  host::require_same_size(keys.size(), values.size(), output.size());
  const std::vector<bool> starts = host::run_starts<Key>(keys, equal);
  for (std::size_t i = 0, run = 0; i < keys.size(); ++run) {
    auto total = host::converted<accumulator>(values[i]);
    while (++i < keys.size() && !starts[i]) total = op(total, host::converted<accumulator>(values[i]));
    host::assign(output[run], total);
  }
  return host::keep<Key, KeyOutput>(keys, starts, keys_output, false);
}

}  // namespace lockstep::reference
