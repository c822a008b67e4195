// Counter-based random numbers for host and device, for kernels that make inputs of their own.
// A word depends only on a seed and an index, so any thread can compute any of them.
#pragma once

#include <cuda_runtime_api.h>

#include <cmath>
#include <cstdint>

namespace lockstep::harness {

// A bijection in which every input bit affects every output bit. The constants are MurmurHash3's.
__host__ __device__ constexpr std::uint64_t scramble(std::uint64_t word) {
  word = (word ^ (word >> 33)) * 0xff51afd7ed558ccdULL;
  word = (word ^ (word >> 33)) * 0xc4ceb9fe1a85ec53ULL;
  return word ^ (word >> 33);
}

__host__ __device__ constexpr std::uint64_t random_word(std::uint64_t seed, std::uint64_t index) {
  return scramble(scramble(~seed) + scramble(index));
}

// The next three turn a random word into a number.

// From 0 to limit - 1, using the word's upper half.
__host__ __device__ constexpr std::uint32_t random_below(std::uint64_t word, std::uint32_t limit) {
  return static_cast<std::uint32_t>(((word >> 32) * limit) >> 32);
}

// From 0 to below 1.
__host__ __device__ constexpr double random_uniform(std::uint64_t word) {
  return static_cast<double>(word >> 11) * 0x1p-53;
}

// Mean 0 and deviation 1, by Box and Muller's method. The radius comes from (0, 1], so it stays below 8.6.
__host__ __device__ inline double random_normal(std::uint64_t word) {
  const double radius = std::sqrt(-2 * std::log(static_cast<double>((word >> 11) + 1) * 0x1p-53));
  return radius * std::cos(random_uniform(scramble(word)) * 6.283185307179586);
}

}  // namespace lockstep::harness
