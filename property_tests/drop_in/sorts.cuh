// All of DeviceRadixSort's overloads for one key type and one list of arguments after the count.
#pragma once

#include <numeric>

#include <lockstep/reference/sort.hpp>

#include "drop_in/trial.cuh"

// For check_cub_sort alone.
#define CALL_SORT(function, ...)                                                                        \
  if constexpr (OnStream) {                                                                             \
    options.descending ? CALL_ON_STREAM(DeviceRadixSort::function##Descending, __VA_ARGS__, n, rest...) \
                       : CALL_ON_STREAM(DeviceRadixSort::function, __VA_ARGS__, n, rest...);            \
  } else {                                                                                              \
    options.descending ? CALL(DeviceRadixSort::function##Descending, __VA_ARGS__, n, rest...)           \
                       : CALL(DeviceRadixSort::function, __VA_ARGS__, n, rest...);                      \
  }

namespace lockstep::testing {

// The same items for a sort between arrays and for one between double buffers.
template <class Cub, class T>
struct sort_column {
  std::vector<T> items;
  buffer<T> input{items}, output{std::ssize(items)};
  typename Cub::template DoubleBuffer<T> halves{input.data(), output.data()};

  sort_column(const std::vector<T>& given, bool starts_in_second) : items(given) {
    if (!starts_in_second) return;
    std::swap(halves.d_buffers[0], halves.d_buffers[1]);
    halves.selector = 1;
  }

  void require_in_output(const std::vector<T>& sorted) const {
    require_same_bits(output.download(), sorted, "the output");
    require_same_bits(input.download(), items, "the input");
    output.fill(poison);
  }

  void require_in_current(const std::vector<T>& sorted) {
    REQUIRE(halves.Current() != halves.Alternate());
    require_same_bits((halves.Current() == input.data() ? input : output).download(), sorted, "the current half");
  }
};

template <bool Pairs, bool OnStream, class Cub, class Key, class Decomposer, class... Rest>
void check_cub_sort(const cub_form& form, const std::vector<Key>& items, const reference::sort_options& options,
                    Decomposer fields, const Rest&... rest) {
  const int n = static_cast<int>(items.size());
  std::vector<int> indices(items.size());
  std::iota(indices.begin(), indices.end(), 0);
  sort_column<Cub, Key> keys(items, n % 2 == 1);
  sort_column<Cub, int> values(indices, n % 3 == 1);
  std::vector<Key> sorted = items;
  reference::sort_pairs(std::span(items), std::span(sorted), std::span(indices), std::span(indices), options, fields);

  if constexpr (Pairs) {
    CALL_SORT(SortPairs, keys.input.data(), keys.output.data(), values.input.data(), values.output.data());
    keys.require_in_output(sorted);
    values.require_in_output(indices);
    CALL_SORT(SortPairs, keys.halves, values.halves);
    values.require_in_current(indices);
  } else {
    CALL_SORT(SortKeys, keys.input.data(), keys.output.data());
    keys.require_in_output(sorted);
    CALL_SORT(SortKeys, keys.halves);
  }
  keys.require_in_current(sorted);
}

// Not empty, so that the sort enqueues something.
inline reference::bit_range draw_bits(int width) {
  const auto begin = static_cast<int>(draw("begin bit", 0, width - 1));
  return {begin, static_cast<int>(draw("end bit", begin + 1, width))};
}

// With all bits, with a first bit, and with a range.
template <bool Pairs, class Key>
void check_cub_sorts(const std::vector<Key>& items, bool takes_bits) {
  constexpr int width = 8 * sizeof(Key);
  const bool descends = draw_bool("descending");
  const reference::bit_range bits = takes_bits ? draw_bits(width) : reference::bit_range{0, width};
  const std::int64_t list = draw("arguments: none, first bit, range and stream", 0, 2);
  through_each(std::ssize(items), [&]<class Cub>(Cub, const cub_form& form) {
    const host::whole_key whole;
    if (list == 0) check_cub_sort<Pairs, false, Cub>(form, items, {descends}, whole);
    if (list == 1) check_cub_sort<Pairs, false, Cub>(form, items, {descends, {{bits.begin, width}}}, whole, bits.begin);
    if (list == 2) check_cub_sort<Pairs, true, Cub>(form, items, {descends, bits}, whole, bits.begin, bits.end);
  });
}

}  // namespace lockstep::testing
