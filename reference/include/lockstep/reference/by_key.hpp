// What the calls on runs of equal keys mean. Those with a count return it, and leave the rest of their outputs alone.
// Each throws std::invalid_argument for ranges of different sizes.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include <lockstep/reference/scan.hpp>
#include <lockstep/reference/segments.hpp>
#include <lockstep/reference/select.hpp>

namespace lockstep::reference {

// A run goes on while each key equals the one before it.
template <class Key, std::size_t N, class Equal = detail::host::are_equal>
std::vector<segment> runs(std::span<Key, N> keys, Equal equal = {}) {
  const std::vector<bool> starts = detail::host::run_starts<Key>(keys, equal);
  std::vector<segment> all;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (starts[i]) all.push_back({i, i});
    ++all.back().end;
  }
  return all;
}

// In both scans the output may be the items or the keys.
template <class Key, std::size_t N, class T, std::size_t M, class Output, std::size_t P, class Operator,
          class Equal = detail::host::are_equal>
void inclusive_scan_by_key(std::span<Key, N> keys, std::span<T, M> items, std::span<Output, P> output, Operator op,
                           Equal equal = {}) {
  detail::host::require_same_size(keys.size(), items.size(), output.size());
  for (const segment& run : runs(keys, equal)) reference::inclusive_scan(run.of(items), run.of(output), op);
}

template <class Key, std::size_t N, class T, std::size_t M, class Output, std::size_t P, class Operator, class Init,
          class Equal = detail::host::are_equal>
void exclusive_scan_by_key(std::span<Key, N> keys, std::span<T, M> items, std::span<Output, P> output, Operator op,
                           Init init, Equal equal = {}) {
  detail::host::require_same_size(keys.size(), items.size(), output.size());
  for (const segment& run : runs(keys, equal)) reference::exclusive_scan(run.of(items), run.of(output), op, init);
}

// Either output may be its own input.
template <class Key, std::size_t N, class KeyOutput, std::size_t M, class Value, std::size_t P, class ValueOutput,
          std::size_t Q, class Equal = detail::host::are_equal>
std::size_t unique_by_key(std::span<Key, N> keys, std::span<KeyOutput, M> keys_output, std::span<Value, P> values,
                          std::span<ValueOutput, Q> values_output, Equal equal = {}) {
  const std::vector<bool> starts = detail::host::run_starts<Key>(keys, equal);
  detail::host::keep<Value, ValueOutput>(values, starts, values_output, false);
  return detail::host::keep<Key, KeyOutput>(keys, starts, keys_output, false);
}

template <class T, std::size_t N, class Output, std::size_t M, class Length, std::size_t P,
          class Equal = detail::host::are_equal>
std::size_t run_length_encode(std::span<T, N> items, std::span<Output, M> values_output,
                              std::span<Length, P> lengths_output, Equal equal = {}) {
  detail::host::require_same_size(items.size(), values_output.size(), lengths_output.size());
  const std::vector<segment> all = runs(items, equal);
  for (std::size_t i = 0; i < all.size(); ++i) {
    detail::host::assign(values_output[i], items[all[i].begin]);
    detail::host::assign(lengths_output[i], all[i].size());
  }
  return all.size();
}

}  // namespace lockstep::reference
