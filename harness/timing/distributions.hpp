// The value of each generated item, for host and device.
#pragma once

#include <lockstep/harness/random.hpp>

#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

namespace lockstep::detail {

using harness::random_below;
using harness::random_word;
using harness::scramble;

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

// A uniform double, scaled to a range that includes both ends.
template <class T>
struct scaled_to_range {
  double lowest;
  double highest;

  __host__ __device__ T operator()(std::uint64_t word) const {
    const double uniform = harness::random_uniform(word);
    // Not (highest - lowest) * uniform, which overflows for the whole range of double.
    if constexpr (std::is_floating_point_v<T>) return static_cast<T>(highest * uniform + lowest * (1 - uniform));
    return static_cast<T>(std::floor((highest - lowest + 1) * uniform + lowest));
  }
};

// The bitwise AND of an item's draws under consecutive seeds. With no draws, every item is the same.
template <class Distribution>
__host__ __device__ auto and_of_draws(Distribution distribution, int draws, std::uint64_t seed, std::uint64_t index) {
  auto item = distribution(random_word(seed, draws == 0 ? 0 : index));
  for (int draw = 1; draw < draws; ++draw) {
    const auto other = distribution(random_word(seed + draw, index));
    std::uint64_t bits[2][2] = {};
    memcpy(bits[0], &item, sizeof item);
    memcpy(bits[1], &other, sizeof item);
    bits[0][0] &= bits[1][0], bits[0][1] &= bits[1][1];
    memcpy(&item, bits[0], sizeof item);
  }
  return item;
}

template <class T>
struct normal {
  __host__ __device__ T operator()(std::uint64_t word) const { return static_cast<T>(harness::random_normal(word)); }
};

}  // namespace lockstep::detail
