// The exact sum of numbers, rounded once: what determinism::gpu_to_gpu gives.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <lockstep/reference/numbers.hpp>

namespace lockstep::detail::host {

// A long accumulator, with a column for every power of two that a sum of doubles can reach. Carries are propagated only
// when it is rounded.
class long_sum {
 public:
  template <floating T>
  void add(const T& item) {
    const double value = to_double(item);
    if (!std::isfinite(value)) {
      not_finite_ += value;
      return;
    }
    int exponent = 0;
    const double fraction = std::frexp(value, &exponent);
    column(exponent - 53) += static_cast<std::int64_t>(std::ldexp(fraction, 53));
  }

  template <integer T>
  void add(T item) {
    if constexpr (sizeof(T) == 16) {
      column(0) += static_cast<std::uint64_t>(item);
      column(64) += static_cast<__int128_t>(item >> 64);
    } else {
      column(0) += item;
    }
  }

  // To nearest, ties to even.
  template <floating Result>
  [[nodiscard]] Result rounded() const {
    using form = format<Result>;
    if (std::isnan(not_finite_)) return with_bits<Result>(form::nan);
    if (not_finite_ != 0) return with_bits<Result>(form::infinity | (not_finite_ < 0 ? form::sign : 0));

    const bool negative = binary(1).back();
    const std::vector<bool> bits = binary(negative ? -1 : 1);
    const auto bit = [&](int power) { return bits[static_cast<std::size_t>(power - lowest)]; };

    int leading = highest;
    while (leading >= lowest && !bit(leading)) --leading;
    const int last_place = std::max(leading - form::fraction_bits, form::least_exponent);
    std::uint64_t significand = 0;
    for (int power = leading; power >= last_place; --power) significand = significand * 2 + (bit(power) ? 1 : 0);

    bool above_half = false;
    for (int power = lowest; power < last_place - 1; ++power) above_half = above_half || bit(power);
    if (bit(last_place - 1) && (above_half || significand % 2 == 1)) ++significand;

    // Consecutive floats have consecutive bits, so the significand's leading 1 counts in the exponent field.
    const auto magnitude =
        static_cast<std::uint64_t>(last_place - form::least_exponent) * form::hidden_bit + significand;
    return with_bits<Result>(std::min(magnitude, form::infinity) | (negative ? form::sign : 0));
  }

 private:
  static constexpr int lowest = -1074 - 53, highest = 1024 + 64;

  __int128_t& column(int power) { return columns_[static_cast<std::size_t>(power - lowest)]; }

  // The sum times `sign` in two's complement, lowest bit first.
  [[nodiscard]] std::vector<bool> binary(int sign) const {
    std::vector<bool> bits;
    __int128_t carry = 0;
    for (const __int128_t each : columns_) {
      carry += sign * each;
      bits.push_back((carry & 1) != 0);
      carry >>= 1;
    }
    return bits;
  }

  std::vector<__int128_t> columns_ = std::vector<__int128_t>(highest - lowest + 1);
  double not_finite_ = 0;  // IEEE addition of the infinities and NaNs alone
};

}  // namespace lockstep::detail::host

namespace lockstep::reference {

// It never overflows midway. A sum of zero is +0, and every NaN is the same one.
template <detail::host::floating Result, class T, std::size_t Extent, detail::host::number Init = int>
Result exact_sum(std::span<T, Extent> items, Init init = 0) {
  detail::host::long_sum sum;
  sum.add(init);
  for (const auto& item : items) sum.add(item);
  return sum.template rounded<Result>();
}

}  // namespace lockstep::reference
