// A fixed-point number that holds any sum of doubles exactly, and its rounding to a floating-point type.
#pragma once

#include <cstdint>

#include <lockstep/common/numbers.cuh>
#include <lockstep/common/storage.cuh>
#include <lockstep/simt.cuh>

namespace lockstep::detail {

// Bit 0 is the smallest subnormal double. Doubles span 2,098 bits, and 2^63 of them add 63 more.
inline constexpr int fixed_digits = 68;
inline constexpr int fixed_exponent = float_format<double>::least_exponent;

enum special_value : unsigned { saw_plus_infinity = 1, saw_minus_infinity = 2, saw_nan = 3 };

// A double as significand * 2^(position + fixed_exponent). If it is not finite, `special` says what it is.
struct fixed_addend {
  bool negative;
  std::uint64_t significand = 0;
  int position = 0;
  unsigned special = 0;

  __device__ explicit fixed_addend(double value) {
    using format = float_format<double>;
    constexpr std::uint64_t hidden_bit = std::uint64_t{1} << format::fraction_bits;
    const auto bits = from_bits<std::uint64_t>(value);
    negative = (bits & format::sign) != 0;
    const std::uint64_t fraction = bits % hidden_bit;
    const auto exponent = static_cast<int>((bits & format::infinity) >> format::fraction_bits);
    if ((bits & format::infinity) == format::infinity) {
      special = fraction != 0 ? saw_nan : negative ? saw_minus_infinity : saw_plus_infinity;
    } else {
      significand = exponent == 0 ? fraction : hidden_bit | fraction;
      position = larger(exponent - 1, 0);
    }
  }
};

// A block's accumulator in shared memory, which all its threads add to. Only 32-bit shared atomics are native, so the
// number is held as 16-bit digits in 32-bit words, with positive and negative addends kept apart. A word then seldom
// overflows, and the atomic's return value shows when a carry is needed.
struct fixed_accumulator {
  static constexpr int places = 2 * fixed_digits;
  std::uint32_t magnitude[2][places];
  unsigned specials;

  // Adds or subtracts value * 2^position.
  __device__ void add(bool negative, std::uint64_t value, int position) {
    std::uint32_t* word = &magnitude[negative ? 1 : 0][position / 16];
    const __uint128_t shifted = __uint128_t{value} << position % 16;
    unsigned wrapped = 0;
#pragma unroll
    for (int i = 0; i < 5; ++i) {
      const auto part = static_cast<std::uint16_t>(shifted >> 16 * i);
      wrapped |= (atomicAdd(word + i, part) + part < part ? 4U : 0U) << i;
    }
    for (; wrapped != 0; wrapped /= 2, ++word) {
      if (wrapped % 2 != 0 && atomicAdd(word, 1U) == UINT32_MAX) wrapped += 4;
    }
  }

  __device__ void add(double value) {
    const fixed_addend addend(value);
    if (addend.special != 0) {
      simt::atomic_or<simt::order::relaxed, simt::scope::block>(&specials, addend.special);
    } else if (addend.significand != 0) {
      add(addend.negative, addend.significand, addend.position);
    }
  }

  [[nodiscard]] __device__ std::int64_t digit(int i) const {
    const auto place = [&](int at) { return std::int64_t{magnitude[0][at]} - magnitude[1][at]; };
    return place(2 * i) + place(2 * i + 1) * 65536;
  }
};

// A sum as signed 32-bit digits in carry-save form. Digits outside [low, high] are zero.
struct fixed_total {
  std::int64_t digit[fixed_digits];
  int low, high;

  // Rounds to nearest, ties to even. It overwrites the digits.
  template <floating Result>
  __device__ Result round(unsigned specials) {
    using format = float_format<Result>;
    const auto encode = [](bool negative, std::uint64_t magnitude) {
      return from_bits<Result>(static_cast<typename format::bits>(magnitude | (negative ? format::sign : 0)));
    };
    if (specials == saw_nan) return encode(false, format::nan);
    if (specials != 0) return encode(specials == saw_minus_infinity, format::infinity);

    high = smaller(high + 1, fixed_digits - 1);
    const bool negative = carry(1);
    if (negative) carry(-1);
    while (high >= low && digit[high] == 0) --high;
    if (high < low) return encode(false, 0);

    // `last` is the position of the result's last place. Subnormals share the lowest one.
    constexpr int lowest = format::least_exponent - fixed_exponent;
    const int first = high * 32 + 31 - __clz(static_cast<int>(digit[high]));
    const int last = larger(first - format::fraction_bits, lowest);
    std::uint64_t significand = bits_from(last);
    if (last > 0 && bits_from(last - 1) % 2 != 0 && (significand % 2 != 0 || any_bit_below(last - 1))) ++significand;

    // The significand's leading bit, and any carry out of it, add to the exponent field.
    const std::uint64_t magnitude = (static_cast<std::uint64_t>(last - lowest) << format::fraction_bits) + significand;
    return encode(negative, smaller<std::uint64_t>(magnitude, format::infinity));
  }

 private:
  // Multiplies by `sign` and brings all digits but the highest into [0, 2^32). Returns whether the sum is negative.
  __device__ bool carry(int sign) {
    std::int64_t pending = 0;
    for (int i = low; i <= high; ++i) {
      pending += sign * digit[i];
      digit[i] = i < high ? pending & UINT32_MAX : pending;
      pending >>= 32;
    }
    return pending < 0;
  }

  [[nodiscard]] __device__ std::uint64_t bits_from(int position) const {
    __uint128_t window = 0;
    for (int i = smaller(position / 32 + 2, high); i >= position / 32; --i) {
      window = window << 32 | static_cast<std::uint32_t>(digit[i]);
    }
    return static_cast<std::uint64_t>(window >> position % 32);
  }

  [[nodiscard]] __device__ bool any_bit_below(int position) const {
    std::int64_t any = digit[position / 32] & ((std::int64_t{1} << position % 32) - 1);
    for (int i = low; i < position / 32; ++i) any |= digit[i];
    return any != 0;
  }
};

}  // namespace lockstep::detail
