// Segmented sorts of keys and values of four bytes. These calls share their kernels.
#include <numeric>

#include "segmented_sort/sorts.cuh"
#include "segmented_sort/windows.cuh"

namespace lockstep::testing {
namespace {

PROPERTY(segmented_sort, pairs) { check_segmented_pairs<float, std::int32_t, drawn_segments<>>(20'000, 32, env{}); }
PROPERTY(segmented_sort, pairs_in_rows) { check_segmented_pairs<float, std::int32_t, drawn_rows>(20'000, 32, env{}); }

PROPERTY(segmented_sort, pairs_through_several_levels) {
  check_segmented_pairs<float, std::int32_t, drawn_segments<>>(20'000, 32, tune<small_buckets>);
}

PROPERTY(segmented_sort, pairs_in_buckets_that_overflow) {
  check_segmented_pairs<float, std::int32_t, drawn_segments<>>(20'000, 32, tune<overflowing>);
}

template <class Layout, sort_policy Policy>
void check_pairs_in_windows() {
  const Layout layout(12'000, segment_boundaries);
  const std::int64_t n = layout.capacity(), window = draw_window();
  random_bits random = random_bits::drawn();
  mirrored<float> keys(draw_sort_keys<float>(n)), other_keys(n);
  mirrored<int> values(make_items(n, [&] { return any_bits<int>(random); }));
  mirrored<float>& sorted = draw_bool("keys in place") ? keys : other_keys;
  layout.template run<true>(
      [&](const auto& given, const auto& bundle) {
        return sort_in_windows<Policy>(window, detail::operand_of(keys.device(), sorted.device()),
                                       detail::operand_of(values.device(), values.device()), given, bundle);
      },
      [&] { keys.reset(), other_keys.reset(), values.reset(); });
  for (const reference::segment& each : layout.host())
    reference::sort_pairs(each.of(keys.host(n)), each.of(sorted.host(n)), each.of(values.host(n)),
                          each.of(values.host(n)));
  keys.require_same(), other_keys.require_same(), values.require_same();
}

PROPERTY(segmented_sort, pairs_in_windows) { check_pairs_in_windows<drawn_segments<>, small_buckets>(); }
PROPERTY(segmented_sort, rows_in_windows) { check_pairs_in_windows<drawn_rows, sort_policy{}>(); }

CASE(segmented_sort, items_between_segments_stay_untouched) {
  const buffer<float> keys({3, 1, 9, 9, 5, 4}), sorted(std::vector<float>(6, -1));
  const buffer<int> values({0, 1, 2, 3, 4, 5}), begins({0, 4}), ends({2, 6});
  check(
      sort_pairs(keys.data(), sorted.data(), values.data(), values.data(), segments{begins.data(), ends.data(), 2, 6}));
  REQUIRE(sorted.download() == std::vector<float>{1, 3, -1, -1, 4, 5});
  REQUIRE(values.download() == std::vector<int>{1, 0, 2, 3, 5, 4});
}

void require_sorted_in_place(const std::vector<int>& offsets) {
  const std::int64_t n = offsets.back();
  random_bits random(1);
  mirrored<float> keys(make_items(n, [&] { return any_bits<float>(random); }), {});
  mirrored<int> values(make_items(n, [&] { return any_bits<int>(random); }), {});
  const buffer<int> on_device(offsets);
  check(sort_pairs(keys.device(), keys.device(), values.device(), values.device(),
                   segments{on_device.data(), offsets.size() - 1, n}));
  for (const reference::segment& each : reference::segments(std::span(offsets), n))
    reference::sort_pairs(each.of(keys.host(n)), each.of(keys.host(n)), each.of(values.host(n)),
                          each.of(values.host(n)));
  keys.require_same(), values.require_same();
}

CASE(segmented_sort, an_empty_a_short_and_a_long_segment) {
  require_sorted_in_place({0, 0, 5, 5 + (is_simulated() ? 30'000 : 1'000'000)});
}

CASE(segmented_sort, segments_that_take_large_buckets) { require_sorted_in_place({0, 8000, 8300, 17'000}); }

// The result is not defined. The guards around the ranges and the scratch must hold.
template <sort_policy Policy>
void sort_overlapping_segments() {
  constexpr int n = 200'000, count = 3000;
  random_bits random(1);
  const buffer<int> offsets(
      make_items(count + 1, [&] { return static_cast<int>(random.below(n)) >> random.below(10); }));
  const buffer<float> keys(make_items(n, [&] { return any_bits<float>(random); }));
  const buffer<int> values(n);
  std::size_t bytes = 0;
  const auto sort = [&](auto option) {
    check(sort_pairs(keys.data(), keys.data(), values.data(), values.data(), segments{offsets.data(), count, n},
                     tune<Policy>, option));
  };
  sort(query_scratch{&bytes});
  const buffer<unsigned char> storage(static_cast<std::int64_t>(bytes));
  sort(scratch{storage.data(), bytes});
  static_cast<void>(keys.download()), static_cast<void>(values.download()), static_cast<void>(storage.download());
}

CASE(segmented_sort, overlapping_segments_stay_within_the_ranges) {
  if (is_simulated()) skip("the simulator reports that the segments race");
  sort_overlapping_segments<sort_policy{}>();
  sort_overlapping_segments<overflowing>();
}

PROPERTY(segmented_sort, scratch_serves_every_smaller_call) {
  const auto needed = [](const auto& extent) {
    std::size_t bytes = 0;
    check(sort_pairs(static_cast<const float*>(nullptr), static_cast<float*>(nullptr), static_cast<const int*>(nullptr),
                     static_cast<int*>(nullptr), extent, query_scratch{&bytes}));
    return bytes;
  };
  const int* offsets = nullptr;
  for (int i = 0; i < 50; ++i) {
    const std::int64_t length = draw_size(segment_boundaries, 1 << 24),
                       count = draw_size({32}, (1LL << (i % 2 == 0 ? 31 : 34)) / (length + 1));
    const std::int64_t fewer = count - draw_size({32}, count), shorter = length - draw_size({32}, length);
    REQUIRE(needed(rows{fewer, shorter}) <= needed(rows{count, length}));
    REQUIRE(needed(segments{offsets, fewer, count * shorter}) <= needed(segments{offsets, count, count * length}));
  }
}

CASE(segmented_sort, scratch_does_not_shrink_where_windows_begin) {
  const auto needed = [](std::int64_t items) {
    std::size_t bytes = 0;
    check(sort_pairs(static_cast<const float*>(nullptr), static_cast<float*>(nullptr), static_cast<const int*>(nullptr),
                     static_cast<int*>(nullptr), rows{1, items}, query_scratch{&bytes}));
    return bytes;
  };
  REQUIRE(needed(detail::radix_shape::max_items) <= needed(detail::radix_shape::max_items + 1));
  REQUIRE(needed(1LL << 36) >= std::size_t{8} << 36);
}

CASE(segmented_sort, bad_arguments_are_refused_by_cause) {
  const buffer<float> keys(8);
  const buffer<int> values(8);
  const auto sort = [&](float* output, const auto& extent) {
    return sort_pairs(keys.data(), output, values.data(), values.data(), extent);
  };
  check_refused(sort(keys.data(), rows{2, 4, 3}), "rows overlap");
  check_refused(sort(keys.data(), rows{2, -4}), "negative");
  check_refused(sort(keys.data() + 1, rows{2, 3}), "partly overlaps");
  check_refused(sort(nullptr, rows{2, 4}), "null pointer");
  check_refused(sort(keys.data(), rows{1 << 24, 1 << 24}), "too large");
  check_refused(sort(keys.data(), segments{values.data(), 2, 8}), "overlaps the offsets");
  check(sort(nullptr, rows{0, 4}));
}

}  // namespace
}  // namespace lockstep::testing
