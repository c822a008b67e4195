// What the reference knows of number types. It reads floats from their bits, so it needs nothing from CUDA.
#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

struct __half;         // NOLINT(bugprone-reserved-identifier)
struct __nv_bfloat16;  // NOLINT(bugprone-reserved-identifier)

namespace lockstep::reference {

// Describes an IEEE-style format: a sign bit, then the exponent, then the fraction. Specialise it for a type of your
// own.
template <class T>
struct float_traits {};

template <>
struct float_traits<double> {
  static constexpr int exponent_bits = 11, fraction_bits = 52;
};
template <>
struct float_traits<float> {
  static constexpr int exponent_bits = 8, fraction_bits = 23;
};
template <>
struct float_traits<__half> {
  static constexpr int exponent_bits = 5, fraction_bits = 10;
};
template <>
struct float_traits<__nv_bfloat16> {
  static constexpr int exponent_bits = 8, fraction_bits = 7;
};

}  // namespace lockstep::reference

namespace lockstep::detail::host {

template <class T>
concept floating = requires { reference::float_traits<T>::exponent_bits; };

template <class T>
concept integer = std::integral<T> || std::same_as<T, __int128_t> || std::same_as<T, __uint128_t>;

template <class T>
concept number = integer<T> || floating<T>;

template <floating T>
struct format : reference::float_traits<T> {
  using traits = reference::float_traits<T>;
  static constexpr std::uint64_t hidden_bit = std::uint64_t{1} << traits::fraction_bits;
  static constexpr std::uint64_t sign = hidden_bit << traits::exponent_bits;
  static constexpr std::uint64_t infinity = sign - hidden_bit;
  static constexpr std::uint64_t nan = infinity + hidden_bit / 2;
  // The smallest subnormal is 2 to this power.
  static constexpr int least_exponent = 2 - (1 << (traits::exponent_bits - 1)) - traits::fraction_bits;
};

template <floating T>
std::uint64_t bits_of(const T& value) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  return bits;
}

template <floating T>
T with_bits(std::uint64_t bits) {
  T value{};
  std::memcpy(static_cast<void*>(&value), &bits, sizeof value);
  return value;
}

// Exact: a double holds every value of the narrower formats.
template <floating T>
double to_double(const T& value) {
  using form = format<T>;
  const std::uint64_t magnitude = bits_of(value) & ~form::sign;
  const auto exponent = static_cast<int>(magnitude / form::hidden_bit);
  const std::uint64_t fraction = magnitude % form::hidden_bit;
  double result = std::numeric_limits<double>::quiet_NaN();
  if (magnitude == form::infinity) {
    result = std::numeric_limits<double>::infinity();
  } else if (exponent == 0) {
    result = std::ldexp(static_cast<double>(fraction), form::least_exponent);
  } else if (magnitude < form::infinity) {
    result = std::ldexp(static_cast<double>(form::hidden_bit + fraction), form::least_exponent + exponent - 1);
  }
  return bits_of(value) == magnitude ? result : -result;
}

template <class T>
bool is_nan(const T& value) {
  if constexpr (floating<T>) {
    return std::isnan(to_double(value));
  } else {
    return false;
  }
}

}  // namespace lockstep::detail::host
