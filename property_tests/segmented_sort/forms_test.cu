// Segmented sorts of other types and forms: argsort, double buffers, and items that are sorted by their indices.
#include "segmented_sort/sorts.cuh"
#include "segmented_sort/windows.cuh"

namespace lockstep::testing {
namespace {

PROPERTY(segmented_sort, argsort_counts_from_each_segment) {
  check_segmented_argsort<std::int64_t, std::int32_t, drawn_segments<std::uint64_t>>(12'000, 64, tune<small_buckets>);
}

PROPERTY(segmented_sort, argsort_in_buckets_that_overflow) {
  check_segmented_argsort<std::int64_t, std::int32_t, drawn_segments<std::uint64_t>>(12'000, 64, tune<overflowing>);
}

PROPERTY(segmented_sort, argsort_in_windows) {
  const drawn_segments<std::uint64_t> layout(12'000, segment_boundaries);
  const std::int64_t n = layout.capacity(), window = draw_window();
  mirrored<std::int64_t> keys(draw_sort_keys<std::int64_t>(n));
  mirrored<std::int32_t> indices(n);
  layout.run<true>(
      [&](const auto& given, const auto& bundle) {
        return sort_in_windows<small_buckets>(window, detail::unwanted_operand_of(keys.device()),
                                              detail::operand_of(item_indices, indices.device()), given, bundle);
      },
      [&] { indices.reset(); });
  for (const reference::segment& each : layout.host())
    reference::argsort(each.of(keys.host(n)), each.of(indices.host(n)));
  keys.require_same(), indices.require_same();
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
  const std::int64_t window = draw_bool("in windows") ? draw_window() : 0;
  layout.run<true>(
      [&](const auto& given, const auto& bundle) {
        if (window == 0) return sort_keys(halves, given, bundle, tune<small_buckets>);
        return sort_in_windows<small_buckets>(window, detail::operand_of(halves), detail::no_operand{}, given, bundle);
      },
      [&] { current.reset(); });
  for (const reference::segment& each : layout.host())
    reference::sort_keys(each.of(current.host(n)), each.of(current.host(n)));
  REQUIRE(halves.current() == current.device());
  current.require_same();
  static_cast<void>(alternate.download());
}

#ifdef LOCKSTEP_FULL
struct falling_bytes {
  using value_type = std::uint8_t;

  __device__ std::uint8_t operator[](std::int64_t index) const { return static_cast<std::uint8_t>(~index); }
};

// The segment's bounds are multiples of 256, so it holds each byte equally often.
__global__ void count_misplaced(const std::uint8_t* sorted, std::int64_t begin, std::int64_t end, int* misplaced) {
  for (std::int64_t i = begin + blockIdx.x * blockDim.x + threadIdx.x; i < end; i += gridDim.x * blockDim.x) {
    if (sorted[i] != (i - begin) / ((end - begin) / 256)) atomicAdd(misplaced, 1);
  }
}

// The simulator takes the same steps with a small window.
CASE(segmented_sort, segments_of_an_iterator_across_2_to_the_32_items) {
  if (!is_simulated()) needs_gpu_with(std::size_t{24} << 30);
  const std::int64_t far = is_simulated() ? 256 * 40 : (1LL << 32) + 256;
  const std::vector<std::int64_t> bounds{0, 256, far, far + 256, far + 256 * 30};
  const buffer<std::int64_t> offsets(bounds);
  const buffer<std::uint8_t> sorted(bounds.back());
  const segments all{offsets.data(), 4, bounds.back()};
  check(is_simulated() ? sort_in_windows<sort_policy{}>(9001, detail::operand_of(falling_bytes{}, sorted.data()),
                                                        detail::no_operand{}, all, env{})
                       : sort_keys(falling_bytes{}, sorted.data(), all));
  const buffer<int> misplaced(std::vector{0});
  for (std::size_t i = 0; i < 4; ++i)
    count_misplaced<<<4 * multiprocessors(), 256>>>(sorted.data(), bounds[i], bounds[i + 1], misplaced.data());
  REQUIRE(misplaced.value() == 0);
  sorted.check_guards();
}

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
