// The property of a segmented sort: each segment is as the reference sorts it, and nothing else has changed.
#pragma once

#include <cstdint>
#include <type_traits>

#include <lockstep/sort.cuh>

#include "segmented_sort/keys.hpp"
#include "segments/layouts.hpp"

namespace lockstep::testing {

// Buckets of 600 and a fan-out of four give a few thousand items several levels, and enter segments at each.
inline constexpr sort_policy small_buckets{.threads = 256, .items = 2, .bucket_items = 600, .fan_out = 4};
// Shared memory is rounded up to 512 items, so these buckets leave none to spare.
inline constexpr sort_policy overflowing{.threads = 256, .items = 2, .bucket_items = 512, .bucket_percent = 400};
inline const std::vector<std::int64_t> segment_boundaries{8, 40, 256, 512, 600, 4096};

template <class Key>
auto decomposer_of() {
  if constexpr (requires { typename Key::fields; }) {
    return typename Key::fields{};
  } else {
    return detail::host::whole_key{};
  }
}

template <class Key>
auto key_option() {
  if constexpr (requires { typename Key::fields; }) {
    return decompose(typename Key::fields{});
  } else {
    return env{};
  }
}

inline reference::sort_options draw_sort_options(int width) {
  const auto begin = static_cast<int>(draw_bool("a bit range") ? draw("first bit", 0, width) : 0);
  const auto end = static_cast<int>(begin > 0 ? draw("end bit", begin, width) : width);
  return {.descending = draw_bool("descending"), .bits = reference::bit_range{begin, end}};
}

// Calls sort(options...).
template <class Sort>
status with_sort_options(const reference::sort_options& options, Sort sort) {
  const bits range{options.bits->begin, options.bits->end};
  return options.descending ? sort(range, descending) : sort(range);
}

template <class Key, class Value, class Layout, class Tuning>
void check_segmented_pairs(std::int64_t most_items, int width, Tuning tuning) {
  const Layout layout(most_items, segment_boundaries);
  const std::int64_t n = layout.capacity();
  const reference::sort_options options = draw_sort_options(width);
  random_bits random = random_bits::drawn();
  mirrored<Key> keys(draw_sort_keys<Key>(n)), other_keys(n);
  mirrored<Value> values(make_items(n, [&] { return any_bits<Value>(random); })), other_values(n);
  mirrored<Key>& sorted_keys = draw_bool("keys in place") ? keys : other_keys;
  mirrored<Value>& sorted_values = draw_bool("values in place") ? values : other_values;
  layout.template run<true>(
      [&](const auto& segments, const auto& bundle) {
        return with_sort_options(options, [&](auto... more) {
          return sort_pairs(keys.device(), sorted_keys.device(), values.device(), sorted_values.device(), segments,
                            bundle, tuning, key_option<Key>(), more...);
        });
      },
      [&] { keys.reset(), other_keys.reset(), values.reset(), other_values.reset(); });
  for (const reference::segment& each : layout.host()) {
    reference::sort_pairs(each.of(keys.host(n)), each.of(sorted_keys.host(n)), each.of(values.host(n)),
                          each.of(sorted_values.host(n)), options, decomposer_of<Key>());
  }
  keys.require_same(), other_keys.require_same(), values.require_same(), other_values.require_same();
}

template <class Key, class Index, class Layout, class Tuning>
void check_segmented_argsort(std::int64_t most_items, int width, Tuning tuning) {
  const Layout layout(most_items, segment_boundaries);
  const std::int64_t n = layout.capacity();
  const reference::sort_options options = draw_sort_options(width);
  mirrored<Key> keys(draw_sort_keys<Key>(n));
  mirrored<Index> indices(n);
  layout.template run<true>(
      [&](const auto& segments, const auto& bundle) {
        return with_sort_options(options, [&](auto... more) {
          return argsort(keys.device(), indices.device(), segments, bundle, tuning, key_option<Key>(), more...);
        });
      },
      [&] { indices.reset(); });
  for (const reference::segment& each : layout.host())
    reference::argsort(each.of(keys.host(n)), each.of(indices.host(n)), options, decomposer_of<Key>());
  keys.require_same(), indices.require_same();
}

}  // namespace lockstep::testing
