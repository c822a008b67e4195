// Mapping a block's keys to shorter numbers that order as they do, so that a radix sort of them needs fewer passes.
#pragma once

#include <cstdint>

#include <lockstep/block/rows.cuh>
#include <lockstep/common/storage.cuh>

namespace lockstep::detail {

template <class RadixKey>
__device__ int bit_width(RadixKey bits) {
  if constexpr (sizeof(RadixKey) == 4) {
    return 32 - __clz(static_cast<int>(bits));
  } else if constexpr (sizeof(RadixKey) == 8) {
    return 64 - __clzll(static_cast<long long>(bits));
  } else {
    const auto high = static_cast<std::uint64_t>(bits >> 64);
    return high != 0 ? 64 + bit_width(high) : bit_width(static_cast<std::uint64_t>(bits));
  }
}

namespace block {

// Subtracts the block's minimum from each 32-bit word of a key, and keeps only the bits that the word's range needs.
// That also removes the unused bits in a key made of two fields, such as a tile index above a depth.
template <class RadixKey>
class key_compression {
  static constexpr int parts = words_of<RadixKey>::count;

 public:
  template <int MaxWarps>
  struct storage {
    // For each part and warp: the least value, and the complement of the greatest.
    std::uint32_t extremes[parts][2][MaxWarps];
  };

  // Called by the whole block, where key_at(row) gives the keys of this thread's rows. It contains a barrier.
  template <class Rows, class KeyAt, int MaxWarps>
  __device__ __forceinline__ key_compression(const Rows& mine, KeyAt key_at, storage<MaxWarps>& shared) {
    if (mine.warp_has(0)) {
      std::uint32_t least[parts], most[parts];
#pragma unroll
      for (int i = 0; i < parts; ++i) least[i] = ~0U, most[i] = 0;
      mine.for_each([&](int row) {
        const auto key = words_of<RadixKey>::from(key_at(row));
#pragma unroll
        for (int i = 0; i < parts; ++i)
          least[i] = smaller(least[i], key.word[i]), most[i] = larger(most[i], key.word[i]);
      });
#pragma unroll
      for (int i = 0; i < parts; ++i) {
        const std::uint32_t low = warp::reduce_min_word(least[i]), high = warp::reduce_min_word(~most[i]);
        if (mine.lane < 2) shared.extremes[i][mine.lane][mine.warp_number] = mine.lane == 0 ? low : high;
      }
    }
    __syncthreads();
    const int source = smaller(mine.lane, mine.active_warps() - 1);
#pragma unroll
    for (int i = 0; i < parts; ++i) {
      least_[i] = warp::reduce_min_word(shared.extremes[i][0][source]);
      const std::uint32_t range = ~warp::reduce_min_word(shared.extremes[i][1][source]) - least_[i];
      width_[i] = 32 - __clz(static_cast<int>(range));
      bound_.word[i] = least_[i] + range;
    }
  }

  // No compressed key is greater.
  [[nodiscard]] __device__ RadixKey bound() const { return (*this)(bound_.value()); }

  // The width of the compressed keys. It is 0 if all keys are equal.
  [[nodiscard]] __device__ int bits() const {
    int sum = 0;
#pragma unroll
    for (const int each : width_) sum += each;
    return sum;
  }

  __device__ RadixKey operator()(RadixKey key) const {
    const auto given = words_of<RadixKey>::from(key);
    RadixKey shorter = given.word[parts - 1] - least_[parts - 1];
#pragma unroll
    for (int i = parts - 2; i >= 0; --i) shorter = shorter << width_[i] | (given.word[i] - least_[i]);
    return shorter;
  }

 private:
  std::uint32_t least_[parts];
  int width_[parts];
  words_of<RadixKey> bound_;
};

}  // namespace block
}  // namespace lockstep::detail
