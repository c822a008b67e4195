#include "interpreter/float_formats.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace lockstep::detail::ptx {
namespace {

struct float_layout {
  int exponent_bits, fraction_bits;
  int unused_bits = 0;  // tf32 lies in the high bits of a float
  bool has_infinity = true;

  [[nodiscard]] int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  [[nodiscard]] std::uint64_t all_ones() const {
    return low_bits(static_cast<unsigned>(exponent_bits + fraction_bits));
  }
  [[nodiscard]] std::uint64_t largest() const {
    return has_infinity ? all_ones() - (1ULL << fraction_bits) : all_ones() - 1;
  }
};

float_layout layout_of(type element) {
  switch (element.is) {
    case family::bfloat:
      return {8, 7};
    case family::tf32:
      return {8, 10, 13};
    case family::e4m3:
      return {4, 3, 0, false};
    case family::e5m2:
      return {5, 2};
    default:
      return element.width == 16   ? float_layout{5, 10}
             : element.width == 32 ? float_layout{8, 23}
                                   : float_layout{11, 52};
  }
}

// The magnitude of mantissa * 2^exponent, which is not zero.
std::uint64_t rounded_magnitude(const float_format& format, bool negative, std::uint64_t mantissa, int exponent) {
  const float_layout layout = layout_of(format.element);
  const int leading = std::countl_zero(mantissa);
  mantissa <<= leading;
  const int biased = exponent - leading + 63 + layout.bias();
  const int dropped = 63 - layout.fraction_bits + std::max(0, 1 - biased);
  std::uint64_t kept = dropped < 64 ? mantissa >> dropped : 0;
  const std::uint64_t rest = dropped < 64 ? mantissa << (64 - dropped) : dropped == 64 ? mantissa : 1;
  constexpr std::uint64_t half = 1ULL << 63;
  const bool is_outwards = format.mode == (negative ? rounding::down : rounding::up);
  const bool is_nearest = format.mode == rounding::nearest_even || format.mode == rounding::nearest_away;
  if (is_nearest ? rest > half || (rest == half && (format.mode == rounding::nearest_away || kept % 2 == 1))
                 : is_outwards && rest != 0) {
    ++kept;
  }
  // The leading bit of a normal number adds one to the exponent, and so does a carry out of the fraction.
  const std::uint64_t bits = (static_cast<std::uint64_t>(std::max(0, biased - 1)) << layout.fraction_bits) + kept;
  if (bits <= layout.largest()) return bits;
  return layout.largest() + ((is_nearest || is_outwards) && !format.stays_finite ? 1 : 0);
}

}  // namespace

double extremum_of(double a, double b, bool greatest) {
  if (std::isunordered(a, b)) return std::isnan(a) ? b : a;
  return (a < b || (a == b && std::signbit(a))) == greatest ? b : a;
}

bool float_format::is_subnormal(std::uint64_t bits) const {
  const float_layout layout = layout_of(element);
  const std::uint64_t magnitude = bits & (sign_bit() - 1);
  return magnitude != 0 && magnitude >> (layout.fraction_bits + layout.unused_bits) == 0;
}

double float_format::read(std::uint64_t bits) const {
  if (flushes && is_subnormal(bits)) bits &= sign_bit();
  if (element.width == 64) return std::bit_cast<double>(bits);
  if (element.is == family::bfloat) bits <<= 16;
  if (element.is == family::tf32) bits &= ~low_bits(13);
  if (element.is == family::bfloat || element.width == 32)
    return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  const float_layout layout = layout_of(element);
  const std::uint64_t magnitude = bits & layout.all_ones(), one = 1ULL << layout.fraction_bits;
  const auto biased = static_cast<int>(magnitude >> layout.fraction_bits);
  const auto scale = static_cast<std::uint64_t>(1023 + std::max(biased, 1) - layout.bias() - layout.fraction_bits);
  double value =
      static_cast<double>((magnitude & (one - 1)) + (biased != 0 ? one : 0)) * std::bit_cast<double>(scale << 52);
  if (magnitude > layout.largest()) {
    const bool is_infinite = layout.has_infinity && magnitude == layout.largest() + 1;
    value = is_infinite ? std::numeric_limits<double>::infinity() : std::numeric_limits<double>::quiet_NaN();
  }
  return (bits & sign_bit()) != 0 ? -value : value;
}

std::uint64_t float_format::write(double value) const {
  if (saturates) value = value > 0 ? std::min(value, 1.0) : 0;
  if (floors && value <= 0) value = 0;
  // A GPU rounds to 24 bits before it flushes, so the float just below the least normal one does not round up to it.
  if (flushes && element == f32 && std::abs(value) < 0x1p-126 - 0x1p-151) value = std::copysign(0.0, value);
  std::uint64_t bits = std::bit_cast<std::uint64_t>(value);
  if (element.width != 64) {
    const float_layout layout = layout_of(element);
    if (std::isnan(value)) return layout.all_ones() << layout.unused_bits;
    const auto biased = static_cast<int>(bits >> 52 & 0x7ff);
    const std::uint64_t mantissa = (bits & low_bits(52)) | (biased != 0 ? 1ULL << 52 : 0);
    if (element == f32 && mode == rounding::nearest_even) {
      bits = std::bit_cast<std::uint32_t>(static_cast<float>(value));
    } else {
      bits = std::isinf(value) ? layout.largest() + (stays_finite ? 0 : 1)
             : mantissa == 0   ? 0
                               : rounded_magnitude(*this, value < 0, mantissa, std::max(biased, 1) - 1075);
      bits = bits << layout.unused_bits | (std::signbit(value) ? sign_bit() : 0);
    }
  }
  return flushes && is_subnormal(bits) ? bits & sign_bit() : bits;
}

std::uint64_t float_format::write_integer(bool negative, std::uint64_t magnitude) const {
  if (magnitude == 0 || saturates) return write(magnitude == 0 || negative ? 0 : 1);
  return rounded_magnitude(*this, negative, magnitude, 0) << layout_of(element).unused_bits |
         (negative ? sign_bit() : 0);
}

}  // namespace lockstep::detail::ptx
