// select, unique and partition.
#include <bit>
#include <optional>

#include "scan/trial.cuh"
#include "support/iterators.cuh"
#include "support/own_types.cuh"

namespace lockstep::testing {
namespace {

// Keeps a share of random items, from none to all, by their first byte.
struct first_byte_below {
  int limit;

  static first_byte_below drawn() { return {draw_from("kept, of 256", {0, 1, 128, 255, 256})}; }

  template <class T>
  __host__ __device__ bool operator()(const T& item) const {
    return detail::from_bits<std::uint8_t>(item) < limit;
  }
};

template <class T, select_policy Policy = select_policy{}>
void check_select_if() {
  const auto keeps = first_byte_below::drawn();
  check_selection<T, true>(
      draw_scan_size<sizeof(T), Policy>(), draw_items<T>,
      [&](auto input, auto output, auto count, auto n, const auto& options) {
        return lockstep::select_if(input, output, count, n, keeps, options, tune<Policy>);
      },
      [&](auto items, auto output) { return reference::select_if(items, output, keeps); });
}

PROPERTY(select_if, i8) { check_select_if<std::int8_t>(); }
PROPERTY(select_if, i32) { check_select_if<std::int32_t>(); }
PROPERTY(select_if, f64_in_tiny_tiles) { check_select_if<double, tiny_select>(); }
PROPERTY(select_if, i16_with_64_items_a_thread) { check_select_if<std::int16_t, select_policy{96, 64}>(); }
PROPERTY(select_if, three_byte_items) { check_select_if<vector_of<std::uint8_t, 3>>(); }
PROPERTY(select_if, wide_over_aligned_items) { check_select_if<vector_of<std::uint64_t, 32, 64>>(); }

template <class T, class Output = T, select_policy Policy = select_policy{}>
void check_partition_if() {
  const auto keeps = first_byte_below::drawn();
  check_selection<Output, false>(
      draw_scan_size<sizeof(T), Policy>(), draw_items<T>,
      [&](auto input, auto output, auto count, auto n, const auto& options) {
        return lockstep::partition_if(input, output, count, n, keeps, options, tune<Policy>);
      },
      [&](auto items, auto output) { return reference::partition_if(items, output, keeps); });
}

PROPERTY(partition_if, i32) { check_partition_if<std::int32_t>(); }
PROPERTY(partition_if, i8_into_f64_in_small_tiles) { check_partition_if<std::int8_t, double, select_policy{64, 3}>(); }

template <bool Partitions, class T, class Flag>
void check_flagged() {
  const std::int64_t n = draw_scan_size<std::max(sizeof(T), sizeof(Flag))>();
  random_bits random = random_bits::drawn();
  const auto one_in = draw_from<std::uint64_t>("one flag in", {1, 2, 100});
  std::optional<mirrored<Flag>> flags;
  check_selection<T, !Partitions>(
      n,
      [&](std::int64_t capacity) {
        flags.emplace(
            make_items(capacity, [&] { return random.below(one_in) == 0 ? any_bits<Flag>(random) : Flag{}; }));
        return draw_items<T>(capacity);
      },
      [&](auto input, auto output, auto count, auto size, const auto& options) {
        if constexpr (Partitions) {
          return lockstep::partition_flagged(input, flags->device(), output, count, size, options);
        } else {
          return lockstep::select_flagged(input, flags->device(), output, count, size, options);
        }
      },
      [&](auto items, auto output) {
        return Partitions ? reference::partition_flagged(items, flags->host(n), output)
                          : reference::select_flagged(items, flags->host(n), output);
      });
}

PROPERTY(select_flagged, f32_by_bytes) { check_flagged<false, float, std::uint8_t>(); }
PROPERTY(partition_flagged, i16_by_i64) { check_flagged<true, std::int16_t, std::int64_t>(); }

PROPERTY(select_flagged, through_iterators_into_its_own_flags) {
  const std::int64_t n = draw_scan_size<4, tiny_select>();
  auto items = draw_items<std::int16_t>(n);
  const buffer<std::int16_t> input(items);
  mirrored<int> flags(draw_whole_numbers<int>(n));
  const buffer<std::size_t> count;
  check(lockstep::select_flagged(backwards<std::int16_t>{input.data() + n}, flags.device(),
                                 untyped_output<int>{flags.device()}, untyped_output<std::size_t>{count.data()}, n,
                                 tune<tiny_select>));
  std::ranges::reverse(items);
  REQUIRE(count.value() == reference::select_flagged(std::span(items), flags.host(n), flags.host(n)));
  flags.require_same();
}

template <class T, select_policy Policy = select_policy{}>
void check_unique() {
  check_selection<T, true>(
      draw_scan_size<sizeof(T), Policy>(), draw_runs<T>,
      [](auto input, auto output, auto count, auto n, const auto& options) {
        return lockstep::unique(input, output, count, n, options, tune<Policy>);
      },
      [](auto items, auto output) { return reference::unique(items, output); });
}

PROPERTY(unique, f32) { check_unique<float>(); }
PROPERTY(unique, i64_in_tiny_tiles) { check_unique<std::int64_t, tiny_select>(); }
PROPERTY(unique, half_in_small_tiles) { check_unique<__half, select_policy{64, 6}>(); }

// A tile's last item is the next one's to compare, and must not have been converted by then.
PROPERTY(unique, in_place_into_another_type) {
  const std::int64_t n = draw_scan_size<4, tiny_select>();
  std::vector<int> items = draw_runs<int>(n);
  const buffer<int> range(items);
  const buffer<std::size_t> count;
  check(lockstep::unique(range.data(), reinterpret_cast<float*>(range.data()), count.data(), n, tune<tiny_select>));
  std::vector<float> expected(items.size());
  const std::size_t kept = reference::unique(std::span(items), std::span(expected));
  REQUIRE(count.value() == kept);
  for (std::size_t i = 0; i < kept; ++i) items[i] = std::bit_cast<int>(expected[i]);
  require_same_bits(range.download(), items, "the range");
}

}  // namespace
}  // namespace lockstep::testing
