// A block-wide bin sort of distinct 32-bit words that are spread about evenly over their range.
//   1. Count the words in equal-width bins, of which there are about as many as words.
//   2. Give up if some bin is crowded.
//   3. Move each word to its bin, in whatever order the atomics give.
//   4. Sort within the bins, by as many rounds of odd-even transposition as the fullest bin has words.
// All warps share the counters, since the order within a bin does not matter. So one pass takes the place of two stable
// ones, with about half their traffic in shared memory.
#pragma once

#include <cstdint>

#include <lockstep/block/rows.cuh>
#include <lockstep/block/sorting_networks.cuh>

namespace lockstep::detail::block {

// `Rows` is a warp_rows. The counters reuse the memory of the words, so each warp with words has a bin for each of its
// positions.
template <class Rows>
class bin_sort {
  static constexpr int rows = Rows::per_warp / 32, vectors = rows / 4;
  static_assert(vectors == 4, "the scan packs four counts into two words");

 public:
  // No word moves further than this in step 4, so a warp sorts its part with this many words from each neighbour.
  static constexpr int max_in_bin = 32;

  __device__ bin_sort(std::uint32_t* words, scan_storage& scan, const Rows& mine)
      : words_(words), totals_(scan.warp_totals), mine_(mine) {}

  // It writes only to the warp's own part of the words. A barrier must follow.
  __device__ __forceinline__ void clear() const {
    if (!mine_.warp_has(0)) return;
    __syncwarp();
#pragma unroll
    for (int i = 0; i < vectors; ++i) own_bins(i) = uint4{};
  }

  // Called by the whole block. The words are below `limit`, which is larger than the number of bins. Returns
  // whether the words are now in memory, sorted. It ends with a barrier.
  __device__ __forceinline__ bool operator()(const std::uint32_t (&word)[rows], std::uint32_t limit) const {
    // The scale is rounded down by more than the division's error.
    const auto bins = static_cast<float>(mine_.active_warps() * Rows::per_warp);
    const auto scale = static_cast<std::uint32_t>(__fdividef(0x0.ffffp32F * bins, static_cast<float>(limit)));
    const auto count = [&](int row, std::uint32_t by) { return atomicAdd(words_ + __umulhi(word[row], by), 1U); };
    for_each_word([&](int row) { count(row, scale); });
    __syncthreads();

    const std::uint32_t fullest = scan_bins();
    __syncthreads();
    if (fullest > max_in_bin) return false;

    // The bins are computed again, since the scan has no registers to keep them in.
    std::uint32_t place[rows]{};
    for_each_word([&, same_scale = opaque(scale)](int row) { place[row] = count(row, same_scale); });
    __syncthreads();
    for_each_word([&](int row) { words_[place[row]] = word[row]; });
    if (thread() == 0 && mine_.size % 2 == 1) words_[mine_.size] = ~0U;
    __syncthreads();
    sort_within_bins(fullest);
    __syncthreads();
    return true;
  }

 private:
  [[nodiscard]] __device__ uint4& own_bins(int vector) const {
    return reinterpret_cast<uint4*>(words_ + mine_.first_of_warp())[32 * vector + mine_.lane];
  }

  template <class Visit>
  __device__ __forceinline__ void for_each_word(Visit visit) const {
    if (mine_.warp_is_full()) {
#pragma unroll
      for (int row = 0; row < rows; ++row) visit(row);
    } else {
      mine_.for_each([&](int row) {
        if (mine_.has(row)) visit(row);
      });
    }
  }

  // Replaces the counts with their exclusive sums, and returns the greatest. It contains a barrier.
  __device__ __forceinline__ std::uint32_t scan_bins() const {
    std::uint32_t before[vectors]{};
    uint4 counts[vectors]{};
    if (mine_.warp_has(0)) {
      std::uint32_t sums[vectors], fullest = 0;
#pragma unroll
      for (int i = 0; i < vectors; ++i) {
        const uint4 own = counts[i] = own_bins(i);
        sums[i] = own.x + own.y + own.z + own.w;
        fullest = larger(larger(fullest, larger(own.x, own.y)), larger(own.z, own.w));
      }
      std::uint32_t total = 0;
#pragma unroll
      for (int i = 0; i < vectors; i += 2) {
        const std::uint32_t pair = sums[i + 1] << 16 | sums[i], inclusive = warp::inclusive_sum(pair);
        const std::uint32_t of_warp = __shfl_sync(all_lanes, inclusive, 31);
        before[i] = total + ((inclusive - pair) & 0xffff), total += of_warp & 0xffff;
        before[i + 1] = total + ((inclusive - pair) >> 16), total += of_warp >> 16;
      }
      fullest = warp::reduce_max_word(fullest);
      if (mine_.lane == 0) totals_[mine_.warp_number] = fullest << 16 | total;
    }
    __syncthreads();
    const std::uint32_t of_lane = mine_.lane < mine_.active_warps() ? totals_[mine_.lane] : 0;
    const std::uint32_t first = warp::sum(mine_.lane < mine_.warp_number ? of_lane & 0xffff : 0);
    if (mine_.warp_has(0)) {
#pragma unroll
      for (int i = 0; i < vectors; ++i) {
        const std::uint32_t x = first + before[i], y = x + counts[i].x, z = y + counts[i].y;
        own_bins(i) = uint4{x, y, z, z + counts[i].z};
      }
    }
    return warp::reduce_max_word(of_lane) >> 16;
  }

  // A lane holds an odd number of pairs, which avoids bank conflicts. It contains a barrier.
  __device__ __forceinline__ void sort_within_bins(std::uint32_t fullest) const {
    constexpr int held = (Rows::per_warp + 2 * max_in_bin) / 32;
    static_assert(held % 4 == 2);
    const int in_warp = held * mine_.lane - max_in_bin, first = mine_.first_of_warp() + in_warp;
    auto* pairs = reinterpret_cast<uint2*>(words_) + first / 2;
    std::uint32_t word[held]{};
    if (mine_.warp_has(0)) {
#pragma unroll
      for (int i = 0; i < held; i += 2) {
        uint2 pair = first + i < 0 ? uint2{} : uint2{~0U, ~0U};
        if (static_cast<unsigned>(first + i) < static_cast<unsigned>(mine_.size)) pair = pairs[i / 2];
        word[i] = pair.x, word[i + 1] = pair.y;
      }
      warp::transposition_sort(word, fullest);
    }
    __syncthreads();
    if (!mine_.warp_has(0)) return;
#pragma unroll
    for (int i = 0; i < held; i += 2) {
      if (static_cast<unsigned>(in_warp + i) < Rows::per_warp) pairs[i / 2] = uint2{word[i], word[i + 1]};
    }
  }

  std::uint32_t* words_;
  std::uint32_t* totals_;
  const Rows& mine_;
};

}  // namespace lockstep::detail::block
