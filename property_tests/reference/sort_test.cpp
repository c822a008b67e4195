// The reference sort against the language's own comparisons, and against orders worked out by hand.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>
#include <stdexcept>
#include <vector>

#include <lockstep/reference/sort.hpp>
#include <lockstep/testing/property.hpp>

namespace lockstep::testing {
namespace {

using indices = std::vector<int>;
using reference::bit_range;
using reference::sort_options;

template <class Keys, class... Decomposer>
indices order_of(const Keys& keys, const sort_options& options = {}, Decomposer... decompose) {
  indices order(std::size(keys));
  reference::argsort(std::span(keys), std::span(order), options, decompose...);
  return order;
}

// Each index must come once, and each two neighbours in order, with the lower index first among equals.
template <class Less>
void require_stable_order(const indices& order, bool descending, Less less) {
  indices all(order.size());
  std::iota(all.begin(), all.end(), 0);
  REQUIRE(std::ranges::is_permutation(order, all));
  for (std::size_t place = 1; place < order.size(); ++place) {
    const int a = order[place - 1], b = order[place];
    REQUIRE(!(descending ? less(a, b) : less(b, a)));
    REQUIRE(less(a, b) || less(b, a) || a < b);
  }
}

// From a small pool, so that some are equal.
template <class T>
std::vector<T> draw_keys() {
  random_bits random = random_bits::drawn();
  std::array<T, 20> pool{};
  for (T& key : pool) {
    const std::uint64_t words[] = {random(), random()};
    std::memcpy(&key, words, sizeof key);
  }
  std::vector<T> keys(static_cast<std::size_t>(draw("size", 0, 60)));
  for (T& key : keys) key = pool[random.below(pool.size())];
  return keys;
}

bit_range draw_bits(int width) {
  const auto begin = static_cast<int>(draw("begin", 0, width));
  return {begin, static_cast<int>(draw("end", begin, width))};
}

template <class T>
void check_against_less() {
  std::vector<T> keys = draw_keys<T>();
  if constexpr (std::is_floating_point_v<T>) {
    std::erase_if(keys, [](T key) { return std::isnan(key); });
    keys.insert(keys.end(), {0.0, -0.0, INFINITY, 0.0, -INFINITY, -0.0});
  }
  const bool descending = draw_bool("descending");
  require_stable_order(order_of(keys, {.descending = descending}), descending,
                       [&](int a, int b) { return keys[a] < keys[b]; });
}

PROPERTY(reference_sort, orders_numbers_as_less_does) {
  check_against_less<char>();
  check_against_less<std::uint16_t>();
  check_against_less<std::int32_t>();
  check_against_less<__int128_t>();
  check_against_less<__uint128_t>();
  check_against_less<float>();
  check_against_less<double>();
}

struct record {
  std::uint8_t low;
  std::uint8_t unlisted;
  std::int16_t high;
  std::uint32_t middle;
};

PROPERTY(reference_sort, a_bit_range_runs_across_fields) {
  const std::vector keys = draw_keys<record>();
  const bit_range bits = draw_bits(56);
  const auto window = [&](int index) {
    const record& key = keys[index];
    const std::uint64_t joined = std::uint64_t(key.high + 32768) << 40 | std::uint64_t{key.middle} << 8 | key.low;
    return joined % (std::uint64_t{1} << bits.end) >> bits.begin;
  };
  const bool descending = draw_bool("descending");
  const auto fields = [](record& key) { return std::tie(key.high, key.middle, key.low); };
  require_stable_order(order_of(keys, {.descending = descending, .bits = bits}, fields), descending,
                       [&](int a, int b) { return window(a) < window(b); });
}

PROPERTY(reference_sort, keys_and_pairs_follow_argsort_also_in_place) {
  const std::vector keys = draw_keys<std::int64_t>();
  const sort_options options{.descending = draw_bool("descending"), .bits = draw_bits(64)};
  const indices order = order_of(keys, options);
  std::vector<std::int64_t> sorted(keys.size()), in_place = keys;
  indices values(keys.size());
  std::iota(values.begin(), values.end(), 0);
  reference::sort_keys(std::span(keys), std::span(sorted), options);
  reference::sort_pairs(std::span(in_place), std::span(in_place), std::span(values), std::span(values), options);
  REQUIRE(values == order && in_place == sorted);
  for (std::size_t place = 0; place < keys.size(); ++place) REQUIRE(sorted[place] == keys[order[place]]);
}

CASE(reference_sort, zeros_are_equal_and_keep_their_signs) {
  std::vector<float> keys{0.0F, -0.0F, 1, -0.0F, 0.0F, -1};
  REQUIRE(order_of(keys) == indices{5, 0, 1, 3, 4, 2});
  REQUIRE(order_of(keys, {.descending = true}) == indices{2, 0, 1, 3, 4, 5});
  // Without the sign bit the zeros map to 0, 1 to 0x3f800000 and -1 to 0x407fffff.
  REQUIRE(order_of(keys, {.bits = bit_range{0, 31}}) == indices{0, 1, 3, 4, 2, 5});
  REQUIRE(order_of(keys, {.descending = true, .bits = bit_range{0, 31}}) == indices{5, 2, 0, 1, 3, 4});
  reference::sort_keys(std::span(keys), std::span(keys));
  REQUIRE(!std::signbit(keys[1]) && std::signbit(keys[2]) && std::signbit(keys[3]) && !std::signbit(keys[4]));
}

CASE(reference_sort, nans_order_by_their_bits_or_come_last) {
  const float keys[] = {1, -NAN, -INFINITY, NAN, INFINITY};
  REQUIRE(order_of(keys) == indices{1, 2, 0, 4, 3});
  REQUIRE(order_of(keys, {.nans_last = true}) == indices{2, 0, 4, 1, 3});
  REQUIRE(order_of(keys, {.descending = true, .nans_last = true}) == indices{4, 0, 2, 1, 3});
  REQUIRE(order_of(keys, {.descending = true, .nans_first = true}) == indices{1, 3, 4, 0, 2});

  const std::pair<float, int> pairs[] = {{NAN, 2}, {-NAN, 1}, {5, 3}};
  REQUIRE(order_of(pairs, {.nans_last = true}, [](auto& key) { return key; }) == indices{2, 1, 0});
}

struct eight_bit_float {
  std::uint8_t bits;
};

}  // namespace
}  // namespace lockstep::testing

template <>
struct lockstep::reference::float_traits<lockstep::testing::eight_bit_float> {
  static constexpr int exponent_bits = 5, fraction_bits = 2;
};

namespace lockstep::testing {
namespace {

CASE(reference_sort, traits_describe_a_float_format) {
  // NaN, 1, +0, -1, -0, infinity.
  const eight_bit_float keys[] = {{0xfe}, {0x3c}, {0x00}, {0xbc}, {0x80}, {0x7c}};
  REQUIRE(order_of(keys) == indices{0, 3, 2, 4, 1, 5});
  REQUIRE(order_of(keys, {.nans_last = true}) == indices{3, 2, 4, 1, 5, 0});
}

CASE(reference_sort, is_stable_descending_and_under_an_empty_range) {
  const int twice[] = {1, 2, 1, 2}, three[] = {3, 1, 2};
  const bool flags[] = {true, false, true, false};
  REQUIRE(order_of(twice, {.descending = true}) == indices{1, 3, 0, 2});
  REQUIRE(order_of(flags) == indices{1, 3, 0, 2});
  REQUIRE(order_of(three, {.bits = bit_range{0, 0}}) == indices{0, 1, 2});
  REQUIRE(order_of(three, {.bits = bit_range{32, 32}}) == indices{0, 1, 2});
}

bool is_refused(auto call) {
  try {
    call();
  } catch (const std::invalid_argument&) {
    return true;
  }
  return false;
}

CASE(reference_sort, refuses_what_has_no_meaning) {
  std::vector<float> keys(129);
  std::vector<std::int8_t> narrow(129);
  for (const bit_range bits : {bit_range{-1, 8}, bit_range{9, 8}, bit_range{0, 33}}) {
    REQUIRE(is_refused([&] { order_of(keys, {.bits = bits}); }));
  }
  REQUIRE(is_refused([&] { order_of(keys, {.bits = bit_range{0, 32}, .nans_last = true}); }));
  REQUIRE(is_refused([&] { reference::sort_keys(std::span(keys), std::span(keys).first(3)); }));
  REQUIRE(is_refused([&] { reference::argsort(std::span(keys), std::span(narrow)); }));
  REQUIRE(!is_refused([&] { reference::argsort(std::span(keys).first(128), std::span(narrow).first(128)); }));
}

}  // namespace
}  // namespace lockstep::testing
