// The value of each generated item, for host and device.
#pragma once

#include <cuda_runtime_api.h>

#include <cmath>
#include <cstdint>
#include <limits>

namespace lockstep::detail {

// A bijection in which every input bit reaches every output bit. The constants are MurmurHash3's.
__host__ __device__ constexpr std::uint64_t scramble(std::uint64_t word) {
  word = (word ^ (word >> 33)) * 0xff51afd7ed558ccdULL;
  word = (word ^ (word >> 33)) * 0xc4ceb9fe1a85ec53ULL;
  return word ^ (word >> 33);
}

__host__ __device__ constexpr std::uint64_t random_word(std::uint64_t seed, std::uint64_t index) {
  return scramble(scramble(~seed) + scramble(index));
}

// From 0 to limit - 1, using the word's upper half.
__host__ __device__ constexpr std::uint32_t random_below(std::uint64_t word, std::uint32_t limit) {
  return static_cast<std::uint32_t>(((word >> 32) * limit) >> 32);
}

template <class T>
struct whole_numbers {
  std::uint32_t largest;

  __host__ __device__ T operator()(std::uint64_t word) const {
    const auto magnitude = static_cast<T>(1 + random_below(word, largest));
    return word % 2 == 0 ? magnitude : -magnitude;
  }
};

template <class T>
struct spread_exponents {
  static constexpr int digits = std::numeric_limits<T>::digits;
  int lowest;
  int highest;

  __host__ __device__ T operator()(std::uint64_t word) const {
    const int exponent = lowest + static_cast<int>(random_below(word, highest - lowest + 1));
    const std::uint64_t significand = (scramble(word) | (1ULL << 63)) >> (64 - digits);
    const T magnitude = std::ldexp(static_cast<T>(significand), exponent - (digits - 1));
    return word % 2 == 0 ? magnitude : -magnitude;
  }
};

// Box and Muller's method. The radius comes from (0, 1], so it stays below 8.6.
template <class T>
struct normal {
  __host__ __device__ T operator()(std::uint64_t word) const {
    const double radius = std::sqrt(-2 * std::log(static_cast<double>((word >> 11) + 1) * 0x1p-53));
    const double turns = static_cast<double>(scramble(word) >> 11) * 0x1p-53;
    return static_cast<T>(radius * std::cos(turns * 6.283185307179586));
  }
};

}  // namespace lockstep::detail
