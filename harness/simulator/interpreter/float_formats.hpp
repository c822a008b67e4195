// Floating-point numbers of every width, read into a double and rounded from one.
#pragma once

#include <cstdint>

#include "ptx/types.hpp"

namespace lockstep::detail::ptx {

enum class rounding : std::uint8_t { nearest_even, towards_zero, down, up, nearest_away };

// One element of a floating-point type, and how an instruction treats it.
struct float_format {
  type element;
  rounding mode = rounding::nearest_even;
  bool flushes = false;       // .ftz: subnormal numbers count as zero
  bool saturates = false;     // .sat: results are clamped to [0, 1]
  bool floors = false;        // .relu: negative results become zero
  bool stays_finite = false;  // .satfinite

  // Exact.
  [[nodiscard]] double read(std::uint64_t bits) const;
  // Rounds once. A NaN of any type but f64 becomes the canonical one.
  [[nodiscard]] std::uint64_t write(double value) const;
  [[nodiscard]] std::uint64_t write_integer(bool negative, std::uint64_t magnitude) const;

  [[nodiscard]] std::uint64_t sign_bit() const { return 1ULL << (element.width - 1); }
  [[nodiscard]] bool is_subnormal(std::uint64_t bits) const;
};

// It skips a NaN, and orders -0 below +0.
double extremum_of(double a, double b, bool greatest);

}  // namespace lockstep::detail::ptx
