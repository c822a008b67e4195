// Placing keys by proportion between the least and the greatest of them.
#pragma once

#include <cstdint>

#include <lockstep/common/block.cuh>

namespace lockstep::detail {

template <class Whole>
__device__ int leading_zeros(Whole bits) {
  if constexpr (sizeof(Whole) == 4) {
    return __clz(static_cast<int>(bits));
  } else if constexpr (sizeof(Whole) == 8) {
    return __clzll(static_cast<long long>(bits));
  } else {
    const auto high = static_cast<std::uint64_t>(bits >> 64);
    return high != 0 ? leading_zeros(high) : 64 + leading_zeros(static_cast<std::uint64_t>(bits));
  }
}

template <class Whole>
struct key_spread {
  static constexpr int whole_bits = 8 * sizeof(Whole);
  Whole least, span;
  int shift = 0;
  std::uint32_t scale = 0;

  // Of the keys of all 32 warps. It holds a barrier.
  __device__ static key_spread of_block(Whole least, Whole greatest, Whole (&extremes)[2][32]) {
    least = warp::least(least), greatest = warp::least<Whole>(~greatest);
    if (warp::lane() == 0) extremes[0][warp::index()] = least, extremes[1][warp::index()] = greatest;
    __syncthreads();
    least = warp::least(extremes[0][warp::lane()]);
    return {least, ~warp::least(extremes[1][warp::lane()]) - least};
  }

  // A sample's extremes fall a little short of those of all keys.
  __device__ void widen() {
    const Whole margin = span / 128, below = smaller(margin, least);
    span += below + smaller<Whole>(margin, ~(least + span));
    least -= below;
  }

  // The span is not 0, and there are at most 2^30 parts. The factor just below 1 covers the rounding of floats.
  __device__ void divide_into(int parts) {
    shift = leading_zeros(span);
    scale = static_cast<std::uint32_t>(
        __fdividef(static_cast<float>(parts) * 0x.ffffp32F, static_cast<float>(top_word(span))));
  }

  // For a key within the span. It never falls as the key rises.
  [[nodiscard]] __device__ std::uint32_t part_of(Whole key) const { return __umulhi(top_word(key - least), scale); }

  [[nodiscard]] __device__ std::uint32_t top_word(Whole above_least) const {
    return static_cast<std::uint32_t>(above_least << shift >> (whole_bits - 32));
  }
};

// Buckets of equal width. Keys outside the span go to the first and the last.
template <class Whole>
struct even_split {
  key_spread<Whole> spread;
  int ways = 0;  // 0 if the keys are not even enough for it

  template <int Batch>
  __device__ void find_buckets(const Whole (&keys)[Batch], unsigned (&buckets)[Batch]) const {
    bool any_is_outside = false;
#pragma unroll
    for (int k = 0; k < Batch; ++k) {
      buckets[k] = spread.part_of(keys[k]);
      any_is_outside |= keys[k] - spread.least > spread.span;
    }
    if (!any_is_outside) return;
#pragma unroll
    for (int k = 0; k < Batch; ++k) {
      if (keys[k] - spread.least > spread.span) buckets[k] = keys[k] < spread.least ? 0 : ways - 1;
    }
  }
};

}  // namespace lockstep::detail
