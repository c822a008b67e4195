// The reference against results worked out by other means.
#include <cmath>
#include <limits>
#include <vector>

#include <lockstep/reference/reduce.hpp>
#include <lockstep/testing/property.hpp>

namespace lockstep::testing {
namespace {

namespace host = detail::host;

template <class Output = void, class T>
auto sum(const std::vector<T>& items) {
  return reference::sum<Output>(std::span(items));
}

template <class T>
bool same_bits(T a, T b) {
  return host::bits_of(a) == host::bits_of(b);
}

// One hardware addition is exact and then rounded once, so it is the right answer for two items.
template <class T>
void check_pairs() {
  random_bits random = random_bits::drawn();
  for (int i = 0; i < 50; ++i) {
    const std::uint64_t bits = random();
    const auto a = host::with_bits<T>(bits),
               b = host::with_bits<T>(bits ^ random() >> random.below(64) ^ random.below(2) * host::format<T>::sign);
    const T got = sum(std::vector{a, b});
    REQUIRE(std::isnan(a + b) ? std::isnan(got) : got == a + b);
  }
}

PROPERTY(reference_sum, of_two_floats_is_the_hardware_sum) { check_pairs<float>(); }
PROPERTY(reference_sum, of_two_doubles_is_the_hardware_sum) { check_pairs<double>(); }

// The conversion from a 128-bit integer rounds once too.
PROPERTY(reference_sum, of_whole_numbers_is_the_rounded_integer_sum) {
  random_bits random = random_bits::drawn();
  std::vector<double> items(static_cast<std::size_t>(draw("n", 0, 300)));
  __int128_t total = 0;
  for (double& item : items) {
    item = std::ldexp(static_cast<double>(static_cast<std::int64_t>(random()) >> random.below(63)),
                      static_cast<int>(random.below(50)));
    total += static_cast<__int128_t>(item);
  }
  REQUIRE(same_bits(sum(items), static_cast<double>(total)));
  REQUIRE(same_bits(sum<float>(items), static_cast<float>(total)));
  REQUIRE(same_bits(sum<double>(std::vector{total}), static_cast<double>(total)));
}

CASE(reference_sum, special_values) {
  constexpr double largest = std::numeric_limits<double>::max();
  REQUIRE(sum(std::vector{1e300, 1e300}) == 2e300);
  REQUIRE(sum(std::vector{1e30F, 1.0F, -1e30F}) == 1);
  REQUIRE(sum(std::vector{largest, largest, -largest}) == largest);
  REQUIRE(sum(std::vector{largest, 0x1p969}) == largest && sum(std::vector{largest, 0x1p970}) == INFINITY);
  REQUIRE(same_bits(sum(std::vector{-0.0, -0.0}), 0.0) && same_bits(sum(std::vector<float>{}), 0.0F));
  REQUIRE(same_bits(sum(std::vector{-NAN, 1.0F}), NAN) && same_bits(sum(std::vector{INFINITY, -INFINITY}), NAN));
  // Through a double this would be 1 + 2^-24, a tie, and then 1.
  REQUIRE(sum<float>(std::vector{1.0, 0x1p-24, 0x1p-80}) == 1 + 0x1p-23F);
  const std::vector items{0x1p-60};
  REQUIRE(reference::exact_sum<double>(std::span(items), 3) == 3);
}

CASE(reference_sum, integers_wrap_in_the_wider_type) {
  REQUIRE(sum<std::int64_t>(std::vector{INT32_MAX, 1}) == std::int64_t{1} << 31);
  REQUIRE(sum(std::vector{INT32_MAX, 1}) == INT32_MIN);
  REQUIRE(sum(std::vector<std::uint8_t>{200, 100}) == 44 && sum<int>(std::vector<std::uint8_t>{200, 100}) == 300);
  REQUIRE(sum<int>(std::vector{0.75, 0.75}) == 1);
}

CASE(reference_extrema, skip_nan_and_order_zeros) {
  const std::vector items{NAN, 0.0F, -0.0F, 0.0F, -0.0F, -NAN};
  const auto least = reference::arg_min(std::span(items)), most = reference::arg_max(std::span(items));
  REQUIRE(least.index == 2 && same_bits(least.value, -0.0F) && most.index == 1 && same_bits(most.value, 0.0F));

  const auto only_nan = std::span(items).first(1);
  REQUIRE(reference::arg_min(only_nan).index == -1 && reference::min(only_nan) == INFINITY &&
          reference::max(only_nan) == -INFINITY);
  REQUIRE(reference::min(std::span<short>()) == 32767 && reference::max(std::span<unsigned>()) == 0);
  const float infinities[] = {INFINITY, INFINITY};
  REQUIRE(reference::arg_min(std::span(infinities)).index == 0);
}

CASE(reference_reduce, takes_init_once_and_does_not_transform_it) {
  const std::vector<std::uint8_t> items{200, 100};
  const auto total = reference::reduce(std::span(items), std::plus<>{}, std::uint8_t{7});
  static_assert(std::is_same_v<decltype(total), const int>);
  REQUIRE(total == 307);
  REQUIRE(reference::transform_reduce(std::span(items), std::plus<>{}, [](int x) { return x / 8.0; }, 8) == 45.5);
}

}  // namespace
}  // namespace lockstep::testing
