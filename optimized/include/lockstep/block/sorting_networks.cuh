// Sorting networks over the words in a warp's registers, in a blocked arrangement: word i of lane l is element l *
// Count + i.
#pragma once

#include <cstdint>

#include <lockstep/common/block.cuh>

namespace lockstep::detail::warp {

// Compare-and-swaps words i and i ^ Partner within each lane.
template <int Partner, int Count>
__device__ __forceinline__ void order_pairs(std::uint32_t (&word)[Count]) {
#pragma unroll
  for (int i = 0; i < Count; ++i) {
    if (i < (i ^ Partner)) {
      const std::uint32_t first = word[i], second = word[i ^ Partner];
      word[i] = smaller(first, second), word[i ^ Partner] = larger(first, second);
    }
  }
}

// The half-cleaner steps that finish a bitonic merge of `Run` words.
template <int Run, int Count>
__device__ __forceinline__ void finish_merge(std::uint32_t (&word)[Count]) {
  if constexpr (Run > 1) order_pairs<Run / 2>(word), finish_merge<Run / 2>(word);
}

// Each merge first compares with its second half reversed, so that all comparators point the same way.
template <int Run, int Count>
__device__ __forceinline__ void sort_runs_in_lane(std::uint32_t (&word)[Count]) {
  if constexpr (Run > 1) sort_runs_in_lane<Run / 2>(word), order_pairs<Run - 1>(word), finish_merge<Run / 2>(word);
}

// Batcher's bitonic sort.
template <int Count>
__device__ __forceinline__ void bitonic_sort(std::uint32_t (&word)[Count]) {
  const auto keep = [](bool is_upper, std::uint32_t own, std::uint32_t other) {
    return (other < own) != is_upper ? other : own;
  };
  sort_runs_in_lane<Count>(word);
#pragma unroll 1
  for (unsigned lanes = 1; lanes < 32; lanes *= 2) {
    std::uint32_t other[Count];
#pragma unroll
    for (int i = 0; i < Count; ++i) other[i] = __shfl_xor_sync(all_lanes, word[Count - 1 - i], 2 * lanes - 1);
#pragma unroll
    for (int i = 0; i < Count; ++i) word[i] = keep((lane() & lanes) != 0, word[i], other[i]);
#pragma unroll 1
    for (unsigned distance = lanes / 2; distance > 0; distance /= 2) {
#pragma unroll
      for (std::uint32_t& own : word)
        own = keep((lane() & distance) != 0, own, __shfl_xor_sync(all_lanes, own, distance));
    }
    finish_merge<Count>(word);
  }
}

// Odd-even transposition sort. No word may be out of order beyond a run of `longest` words.
template <int Count>
__device__ __forceinline__ void transposition_sort(std::uint32_t (&word)[Count], std::uint32_t longest) {
#pragma unroll 1
  for (std::uint32_t rounds = 0; rounds < longest; rounds += 2) {
    order_pairs<1>(word);
    const std::uint32_t after = __shfl_down_sync(all_lanes, word[0], 1),
                        before = __shfl_up_sync(all_lanes, word[Count - 1], 1);
#pragma unroll
    for (int i = 1; i + 1 < Count; i += 2) {
      const std::uint32_t first = word[i], second = word[i + 1];
      word[i] = smaller(first, second), word[i + 1] = larger(first, second);
    }
    if (lane() < 31) word[Count - 1] = smaller(word[Count - 1], after);
    if (lane() > 0) word[0] = larger(word[0], before);
  }
}

}  // namespace lockstep::detail::warp
