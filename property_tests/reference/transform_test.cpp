// The reference's transforms against results worked out by hand.
#include <cmath>
#include <vector>

#include <lockstep/reference/transform.hpp>
#include <lockstep/testing/property.hpp>

namespace lockstep::testing {
namespace {

CASE(reference_transform, takes_several_inputs_and_outputs_in_place) {
  std::vector a{7, 9}, b{2, 4};
  const std::tuple both{std::span(a), std::span(b)};
  reference::transform(both, both, [](int x, int y) { return std::pair{x / y, x % y}; });
  REQUIRE(a == std::vector{3, 2} && b == std::vector{1, 1});
}

CASE(reference_transform, transform_if_neither_calls_nor_writes_for_the_others) {
  const std::vector divisors{4, 0, 3};
  std::vector<double> got(3);
  reference::fill(std::span(got), -1);
  reference::transform_if(
      std::span(divisors), std::span(got), [](int x) { return x != 0; }, [](int x) { return 12 / x; });
  REQUIRE(got == std::vector<double>{3, -1, 4});
}

// The rounding that half and bfloat16 get, on the format that the hardware can check.
PROPERTY(reference_transform, rounds_as_a_cast_does) {
  const auto significand = static_cast<double>(draw("significand", -(1 << 26), 1 << 26));
  const double value = std::ldexp(significand, static_cast<int>(draw("exponent", -180, 110)));
  REQUIRE(detail::host::bits_of(detail::host::nearest<float>(value)) ==
          detail::host::bits_of(static_cast<float>(value)));
}

CASE(reference_transform, refuses_ranges_of_different_sizes) {
  std::vector<int> two(2), three(3);
  bool threw = false;
  try {
    reference::transform(std::span(two), std::span(three), [](int x) { return x; });
  } catch (const std::invalid_argument&) {
    threw = true;
  }
  REQUIRE(threw);
}

}  // namespace
}  // namespace lockstep::testing
