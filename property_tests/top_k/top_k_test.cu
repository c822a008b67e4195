// top_k and bottom_k against the reference.
#include <limits>
#include <numeric>

#include <lockstep/reference/top_k.hpp>
#include <lockstep/top_k.cuh>

#include "segmented_sort/sorts.cuh"
#include "segmented_sort/windows.cuh"
#include "support/iterators.cuh"
#include "support/own_types.cuh"

namespace lockstep::testing {
namespace {

const std::vector<std::int64_t> length_boundaries{32, 256, 512, 2048, 8192, 16'384};

// One array, with the members of drawn_segments.
class drawn_array {
 public:
  drawn_array(std::int64_t most_items, const std::vector<std::int64_t>& boundaries, overlap /*sharing*/)
      : n_(draw_size(boundaries, most_items)), form_(n_, 30'000) {}

  [[nodiscard]] std::int64_t capacity() const { return form_.capacity(); }
  [[nodiscard]] static std::int64_t most_segments() { return 1; }
  [[nodiscard]] std::vector<reference::segment> host() const { return {{0, static_cast<std::size_t>(n_)}}; }
  template <bool NeedsCapacity, class Call>
  void run(Call call, const std::function<void()>& reset) const {
    form_.run<NeedsCapacity>(call, reset);
  }

 private:
  std::int64_t n_;
  call_form form_;
};

template <class Key, class Layout, bool NansAreEqual = false>
void check_top_k(std::int64_t most_items, std::int64_t most_k) {
  // A large k takes the sort, in which segments that overlap would race.
  const std::int64_t wanted_k = draw_size({8, 128, 204, 1024}, most_k);
  const Layout layout(most_items, length_boundaries,
                      wanted_k <= 1024 && sizeof(Key) <= 8 ? overlap::allowed : overlap::never);
  const std::int64_t k = std::min(wanted_k, 100'000 / (layout.most_segments() + 1));
  const std::int64_t n = layout.capacity(), places = layout.most_segments() * k;
  const bool is_top = draw_bool("top"), are_first = NansAreEqual && draw_bool("NaNs first");
  const std::int64_t left_out = draw("output left out: none, none, keys, indices", 0, 3);
  mirrored<Key> keys(draw_sort_keys<Key>(n)), best(places);
  mirrored<std::int32_t> indices(places);
  layout.template run<true>(
      [&](const auto& extent, const auto& bundle) {
        Key* keys_output = left_out == 2 ? nullptr : best.device();
        std::int32_t* indices_output = left_out == 3 ? nullptr : indices.device();
        const auto nans = [&] {
          if constexpr (NansAreEqual) {
            return are_first ? nans_first : nans_last;
          } else {
            return env{};
          }
        }();
        return is_top
                   ? top_k(keys.device(), keys_output, indices_output, extent, k, bundle, nans, key_option<Key>())
                   : bottom_k(keys.device(), keys_output, indices_output, extent, k, bundle, nans, key_option<Key>());
      },
      [&] { best.reset(), indices.reset(); });

  std::vector<Key> unwanted_keys(places, poisoned<Key>());
  std::vector<std::int32_t> unwanted_indices(places);
  reference::segment outputs;
  for (const reference::segment& each : layout.host()) {
    outputs = {outputs.end, outputs.end + k};
    reference::bottom_k(each.of(keys.host(n)), outputs.of(left_out == 2 ? std::span(unwanted_keys) : best.host(places)),
                        outputs.of(left_out == 3 ? std::span(unwanted_indices) : indices.host(places)),
                        {.descending = is_top, .nans_last = NansAreEqual && !are_first, .nans_first = are_first},
                        decomposer_of<Key>());
  }
  keys.require_same(), best.require_same(), indices.require_same();
}

PROPERTY(top_k, of_an_array) { check_top_k<float, drawn_array>(100'000, 6000); }
PROPERTY(top_k, of_rows) { check_top_k<float, drawn_rows>(60'000, 3000); }
PROPERTY(top_k, of_segments) { check_top_k<float, drawn_segments<>>(60'000, 6000); }
PROPERTY(top_k, of_doubles_with_equal_nans) { check_top_k<double, drawn_array, true>(60'000, 3000); }

// The sort that serves a large k, as it runs on 2^32 items and more.
template <class Layout>
void check_bottom_k_in_windows() {
  const Layout layout(15'000, length_boundaries, overlap::never);
  const std::int64_t k = 1 + std::min(draw_size({1000}, 6000), 100'000 / (layout.most_segments() + 1));
  const std::int64_t n = layout.capacity(), places = layout.most_segments() * k, window = draw_window();
  mirrored<float> keys(draw_sort_keys<float>(n)), best(places);
  mirrored<std::int32_t> indices(places);
  layout.template run<true>(
      [&](const auto& extent, const auto& bundle) {
        // A call without outputs never reaches the sort, but must still report an overflow.
        if (places == 0) return bottom_k(keys.device(), best.device(), indices.device(), extent, k, bundle);
        return dispatch_in_windows(window, bundle, [&](detail::dispatch_pass& pass) {
          return detail::sort_top_k(
              detail::digits_for<float>(detail::accept_options<>()),
              column_of(detail::unwanted_operand_of(keys.device())),
              detail::top_k_outputs<float, float*, std::int32_t*>{best.device(), indices.device(), k},
              detail::view_of(detail::make_extent(extent)), pass);
        });
      },
      [&] { best.reset(), indices.reset(); });
  reference::segment outputs;
  for (const reference::segment& each : layout.host()) {
    outputs = {outputs.end, outputs.end + k};
    reference::bottom_k(each.of(keys.host(n)), outputs.of(best.host(places)), outputs.of(indices.host(places)));
  }
  best.require_same(), indices.require_same();
}

PROPERTY(top_k, of_an_array_in_windows) { check_bottom_k_in_windows<drawn_array>(); }
PROPERTY(top_k, of_segments_in_windows) { check_bottom_k_in_windows<drawn_segments<>>(); }

CASE(top_k, takes_a_large_k_of_more_than_2_to_the_32_items) {
  std::size_t bytes = 0;
  check(top_k(static_cast<const float*>(nullptr), static_cast<float*>(nullptr), static_cast<int*>(nullptr),
              (1LL << 32) + 1, 1 << 20, query_scratch{&bytes}));
}

#ifdef LOCKSTEP_FULL
PROPERTY(top_k, of_halves) { check_top_k<__half, drawn_rows>(200'000, 6000); }
PROPERTY(top_k, of_bytes) { check_top_k<std::int8_t, drawn_segments<std::uint64_t>>(200'000, 6000); }
PROPERTY(top_k, of_wide_keys) { check_top_k<wide_key, drawn_segments<>>(20'000, 600); }

CASE(top_k, reads_and_writes_through_iterators) {
  std::vector<float> given(20'000);
  std::iota(given.begin(), given.end(), 0.0F);
  const buffer<float> keys(given);
  const buffer<short> indices(3);
  check(bottom_k(backwards<float>{keys.data() + given.size()}, nullptr, untyped_output<short>{indices.data()},
                 given.size(), 3, unsorted));
  REQUIRE(indices.download() == std::vector<short>{19'999, 19'998, 19'997});
}
#endif

std::vector<int> top_indices(const std::vector<float>& given, int k) {
  const buffer<float> keys(given), best(k);
  const buffer<int> indices(k);
  check(top_k(keys.data(), best.data(), indices.data(), given.size(), k));
  return indices.download();
}

void require_as_reference(const std::vector<float>& given, int k) {
  std::vector<float> best(k);
  std::vector<int> expected(k);
  reference::top_k(std::span(given), std::span(best), std::span(expected));
  REQUIRE(top_indices(given, k) == expected);
}

// Every kernel writes through top_k_outputs, so this small one stands in for a whole top-k, which is slow to compile.
__global__ void store_one_result(detail::top_k_outputs<int, tagged*, std::nullptr_t> outputs) {
  outputs.store(0, 0, detail::stored_t<int>{{5}}, 0);
}

CASE(top_k, writes_with_the_outputs_own_assignment) {
  const buffer<tagged> best(std::vector{tagged(7, 0)});
  store_one_result<<<1, 1>>>({best.data(), nullptr, 1});
  REQUIRE(best.value() == tagged(7, 5, 1));
}

CASE(top_k, tells_close_keys_apart) {
  int i = 0, index = 20'000;
  const std::vector<float> keys = make_items(20'000, [&] { return 1 + static_cast<float>(i++) * 0x1p-20F; });
  REQUIRE(top_indices(keys, 2048) == make_items(2048, [&] { return --index; }));
}

CASE(top_k, ties_go_to_the_lowest_index) {
  constexpr float low = -std::numeric_limits<float>::infinity();
  REQUIRE(top_indices({low, 7, low, low}, 3) == std::vector<int>{1, 0, 2});
  REQUIRE(top_indices({low, 7}, 3) == std::vector<int>{1, 0, -1});
  require_as_reference(repeated<float>({low, 7, low, low}), 3);
}

// The best keys are exactly those that the block samples, so its guess lets too few through.
CASE(top_k, recovers_from_a_wrong_guess) {
  constexpr std::uint32_t samples = detail::top_k_shape::samples, stride = 8;
  std::vector<float> keys(std::size_t{samples} * stride, 0);
  for (std::uint32_t i = 0; i < samples; ++i)
    keys[i * stride + detail::hash_below(i, stride)] = static_cast<float>(1 + i);
  require_as_reference(keys, 300);
}

// The keys that the next call will sample are the best or the worst, so too few keys pass its filter, or too many.
CASE(top_k, recovers_from_a_bad_sample) {
  constexpr std::uint32_t samples = detail::top_k_sample::lanes, stride = 4;
  for (const float sign : {1.0F, -1.0F}) {
    const std::uint32_t last_seed = detail::next_sample_seed();
    std::uint32_t calls = 0;
    while (detail::hash_below(calls, UINT32_MAX) != last_seed) ++calls;
    const std::uint32_t seed = detail::hash_below(calls + 1, UINT32_MAX);
    random_bits random(1);
    auto keys = make_items(samples * stride, [&] { return static_cast<float>(random.below(1000)); });
    for (std::uint32_t i = 0; i < samples; ++i)
      keys[i * stride + detail::hash_below(i + seed, stride)] = sign * static_cast<float>(1000 + i);
    require_as_reference(keys, 300);
  }
}

// The best keys are all at one end, and the sample's strata do not divide the size.
CASE(top_k, the_filter_serves_sorted_keys) {
  for (const int n : {20'000, 50'257}) {
    std::vector<float> given(n);
    std::iota(given.begin(), given.end(), 0.0F);
    const buffer<float> keys(given), best(50);
    std::size_t bytes = 0;
    check(top_k(keys.data(), best.data(), static_cast<int*>(nullptr), n, 50, query_scratch{&bytes}));
    const buffer<unsigned char> storage(bytes);
    check(top_k(keys.data(), best.data(), static_cast<int*>(nullptr), n, 50, scratch{storage.data(), bytes}));
    REQUIRE(best.download().back() == static_cast<float>(n - 50));
    const auto address = reinterpret_cast<std::uintptr_t>(storage.data());
    const std::size_t state = detail::aligned_for_scratch(address) - address;
    REQUIRE(storage.download()[state + offsetof(detail::top_k_state, is_ranked)] == 1);
  }
}

void require_rows_as_reference(const std::vector<float>& given, int count, int k) {
  const std::size_t length = given.size() / count, places = std::size_t{1} * count * k;
  const buffer<float> keys(given), best(places);
  const buffer<int> indices(places);
  check(top_k(keys.data(), best.data(), indices.data(), rows{count, length}, k));
  std::vector<float> unchecked(k);
  std::vector<int> expected(places);
  for (std::size_t row = 0; row < static_cast<std::size_t>(count); ++row)
    reference::top_k(std::span(given).subspan(row * length, length), std::span(unchecked),
                     std::span(expected).subspan(row * k, k));
  REQUIRE(indices.download() == expected);
}

CASE(top_k, filters_each_of_a_few_rows) {
  random_bits random(1);
  require_rows_as_reference(make_items(3 * 17'001, [&] { return static_cast<float>(random.below(5000)); }), 3, 100);
}

// One row is filtered. Nine are too many for that, and their parts merge through a tree.
CASE(top_k, of_long_rows) {
  needs_gpu_with(1 << 30);
  random_bits random(1);
  const auto keys = make_items(9 * 1'000'000, [&] { return static_cast<float>(random.below(100'000)); });
  for (const int k : {50, 500, 4096}) require_rows_as_reference(keys, 1, k), require_rows_as_reference(keys, 9, k);
}

CASE(top_k, selects_for_a_k_of_1024_on_the_smallest_gpu) {
  detail::device_info device{};
  device.multiprocessors = 1, device.shared_bytes_per_block = 64 << 10;
  for (int k = 1; k <= 1024; ++k) REQUIRE(detail::make_top_k_shape(k, 8, device).max_candidates >= 2U * k);
}

CASE(top_k, bad_arguments_are_refused_by_cause) {
  const buffer<float> keys(8), best(8);
  const buffer<int> indices(8);
  float* none = nullptr;
  check_refused(top_k(keys.data(), best.data(), indices.data(), 8, -1), "k is negative");
  check_refused(top_k(keys.data(), best.data(), indices.data(), -8, 1), "n is negative");
  check_refused(top_k(none, best.data(), indices.data(), 8, 1), "null pointer");
  check_refused(top_k(keys.data(), keys.data(), indices.data(), 8, 1), "overlaps the keys");
  check_refused(top_k(keys.data(), best.data(), reinterpret_cast<int*>(best.data()), 8, 1), "overlap each other");
  check_refused(top_k(keys.data(), best.data(), indices.data(), 1LL << 32, 1), "too narrow");
  check_refused(top_k(keys.data(), best.data(), indices.data(), rows{1LL << 30, 0}, 1LL << 30), "too large");
  check_refused(top_k(keys.data(), best.data(), indices.data(), segments{indices.data(), 2, 8}, 1),
                "overlaps the offsets");
}

}  // namespace
}  // namespace lockstep::testing
