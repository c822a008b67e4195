// Pseudo-random positions for sampling. They affect the time of a sort or a top-k, and never its result.
#pragma once

#include <atomic>
#include <cstdint>

namespace lockstep::detail {

// Hashes `number` into [0, limit).
__host__ __device__ inline std::uint32_t hash_below(std::uint32_t number, std::uint32_t limit) {
  number = (number + 1) * 0x9e3779b1U;
  number = (number ^ number >> 15) * 0x85ebca6bU;
  number = (number ^ number >> 13) * 0xc2b2ae35U;
  return static_cast<std::uint32_t>(std::uint64_t{number} * limit >> 32);
}

// A permutation of the numbers of `bits` bits, from 2 to 32. Higher bits of `number` are ignored.
__host__ __device__ inline std::uint32_t shuffled(std::uint32_t number, int bits) {
  const std::uint32_t mask = ~0U >> (32 - bits);
  number = number * 0x9e3779b1U & mask;
  return (number ^ number >> bits / 2) * 0x85ebca6bU & mask;
}

// A seed for a grid whose blocks must all take the same sample. Each call gets a new one, so no input is slow every
// time. The replays of a graph reuse theirs.
inline std::uint32_t next_sample_seed() {
  static std::atomic<std::uint32_t> calls;
  return hash_below(calls.fetch_add(1, std::memory_order_relaxed), UINT32_MAX);
}

}  // namespace lockstep::detail
