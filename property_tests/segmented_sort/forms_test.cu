// Segmented sorts of other types and forms: argsort, double buffers, and items that are sorted by their indices.
#include "segmented_sort/sorts.cuh"

namespace lockstep::testing {
namespace {

PROPERTY(segmented_sort, argsort_counts_from_each_segment) {
  check_segmented_argsort<std::int64_t, std::int32_t, drawn_segments<std::uint64_t>>(12'000, 64, tune<small_buckets>);
}

CASE(segmented_sort, item_indices_give_the_keys_with_their_argsort) {
  const buffer<std::int64_t> keys({3, 1, 2, 9, 8}), sorted(5);
  const buffer<std::uint64_t> offsets({0, 3, 5});
  const buffer<std::int32_t> order(5);
  check(sort_pairs(keys.data(), sorted.data(), item_indices, order.data(), segments{offsets.data(), 2, 5},
                   tune<small_buckets>));
  REQUIRE(sorted.download() == std::vector<std::int64_t>{1, 2, 3, 8, 9});
  REQUIRE(order.download() == std::vector<std::int32_t>{1, 2, 0, 1, 0});
}

PROPERTY(segmented_sort, wide_keys) {
  check_segmented_pairs<wide_key, std::int16_t, drawn_segments<>>(5000, 160, tune<small_buckets>);
}

PROPERTY(segmented_sort, a_double_buffer_ends_in_its_current_half) {
  const drawn_segments<> layout(12'000, segment_boundaries);
  const std::int64_t n = layout.capacity();
  mirrored<std::int16_t> current(draw_sort_keys<std::int16_t>(n));
  const buffer<std::int16_t> alternate(n);
  double_buffer<std::int16_t> halves{current.device(), alternate.data()};
  layout.run<true>(
      [&](const auto& given, const auto& bundle) { return sort_keys(halves, given, bundle, tune<small_buckets>); },
      [&] { current.reset(); });
  for (const reference::segment& each : layout.host())
    reference::sort_keys(each.of(current.host(n)), each.of(current.host(n)));
  REQUIRE(halves.current() == current.device());
  current.require_same();
  static_cast<void>(alternate.download());
}

#ifdef LOCKSTEP_FULL
struct wide_value {
  std::uint32_t words[50];
};

PROPERTY(segmented_sort, argsort_of_wide_keys) {
  check_segmented_argsort<wide_key, std::int64_t, drawn_rows>(20'000, 160, env{});
}
PROPERTY(segmented_sort, wide_values) {
  check_segmented_pairs<double, wide_value, drawn_segments<>>(20'000, 64, env{});
}
PROPERTY(segmented_sort, halves) { check_segmented_pairs<__half, std::uint8_t, drawn_rows>(50'000, 16, env{}); }
PROPERTY(segmented_sort, i128) { check_segmented_pairs<__int128_t, __int128_t, drawn_segments<>>(20'000, 128, env{}); }
#endif

}  // namespace
}  // namespace lockstep::testing
