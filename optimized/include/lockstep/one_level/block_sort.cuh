// A block-wide sample sort of a few thousand keys in shared memory, whose cost does not depend on their distribution.
// Some keys become pivots. The others are grouped by the gap between pivots that they fall in, and ranked by comparing
// each with all others in its gap.
#pragma once

#include <cstdint>

#include <lockstep/common/block.cuh>

namespace lockstep::detail {

inline constexpr int one_level_threads = 1024, max_pivots = 128;

// Up to max_pivots - 1 sorted keys, as a binary search tree in breadth-first (Eytzinger) order, which reduces bank
// conflicts.
template <class Key>
struct pivot_tree {
  Key nodes[max_pivots];

  // Pivots are numbered in sorted order, from 1.
  __device__ void set(int number, const Key& key) { nodes[(max_pivots + number) >> __ffs(number)] = key; }

  // The upper bound of `key` among the first `count` pivots.
  [[nodiscard]] __device__ int gap_of(const Key& key, int count) const {
    int gap = 0;
#pragma unroll
    for (int step = max_pivots / 2; step > 0; step /= 2) {
      if (gap + step <= count && !(key < nodes[(max_pivots + gap) / (2U * step)])) gap += step;
    }
    return gap;
  }
};

template <class Key>
struct alignas(16) ordering_storage {
  Key drawn[max_pivots];
  pivot_tree<Key> pivots;
  std::uint32_t gaps[max_pivots];  // each gap's count, and later count << 16 | start
};

template <class Key>
struct key_list {
  Key* keys;
  std::uint32_t* words;  // temporary storage, one word for each key
  std::uint16_t* order;  // for each rank, the index of its key in `keys`
};

// Reorders the list, and fills in its `order`. It starts and ends with a barrier.
template <int Rows, class Key>
__device__ void order_keys(key_list<Key> list, int size, std::uint32_t seed, ordering_storage<Key>& shared) {
  const auto thread = static_cast<int>(threadIdx.x);
  // Ranking the pivots costs pivots^2 comparisons, and ranking the other keys size^2 / pivots. These sizes balance the
  // two.
  const int pivot_bits = size > 768 ? 7 : size > 256 ? 6 : size >= 32 ? 5 : 0, pivots = 1 << pivot_bits;
  if (thread < max_pivots) shared.gaps[thread] = 0;
  __syncthreads();
  // Copy the pivots to a dense array, to avoid bank conflicts while they are ranked.
  if (pivots > 1 && thread < pivots) shared.drawn[thread] = list.keys[(thread * size + seed % size) >> pivot_bits];
  __syncthreads();

  if (pivots > 1 && thread < 8 * pivots) {
    const Key own = shared.drawn[thread / 8];
    int rank = 0;
#pragma unroll 4
    for (int i = thread % 8; i < pivots; i += 8) rank += shared.drawn[i] < own ? 1 : 0;
#pragma unroll
    for (int distance = 1; distance < 8; distance *= 2) rank += __shfl_xor_sync(all_lanes, rank, distance);
    if (thread % 8 == 0 && rank + 1 < pivots) shared.pivots.set(rank + 1, own);
  }
  __syncthreads();

#pragma unroll 1
  for (int i = thread; i < size; i += one_level_threads) {
    const int gap = shared.pivots.gap_of(list.keys[i], pivots - 1);
    list.words[i] = atomicAdd(&shared.gaps[gap], 1U) * max_pivots + gap;
  }
  __syncthreads();

  Key own[Rows]{};
  std::uint32_t own_words[Rows]{};
#pragma unroll
  for (int k = 0; k < Rows; ++k) {
    if (const int i = k * one_level_threads + thread; i < size) own[k] = list.keys[i], own_words[k] = list.words[i];
  }
  if (warp::index() == 0) {
    uint4& counts = reinterpret_cast<uint4*>(shared.gaps)[thread];
    const uint4 given = counts;
    const std::uint32_t sum = given.x + given.y + given.z + given.w, first = warp::inclusive_sum(sum) - sum;
    counts = {given.x << 16 | first, given.y << 16 | (first + given.x), given.z << 16 | (first + given.x + given.y),
              given.w << 16 | (first + sum - given.w)};
  }
  __syncthreads();

#pragma unroll
  for (int k = 0; k < Rows; ++k) {
    if (k * one_level_threads + thread >= size) break;
    const std::uint32_t gap = shared.gaps[own_words[k] % max_pivots], slot = gap % 65536 + own_words[k] / max_pivots;
    list.keys[slot] = own[k], list.words[slot] = gap;
  }
  __syncthreads();

  // Neighbouring lanes are now in the same gap, so their shared loads are broadcasts.
#pragma unroll 1
  for (int slot = thread; slot < size; slot += one_level_threads) {
    const Key key = list.keys[slot];
    const std::uint32_t first = list.words[slot] % 65536, count = list.words[slot] / 65536;
    std::uint32_t rank = first;
#pragma unroll 4
    for (std::uint32_t i = 0; i < count; ++i) rank += list.keys[first + i] < key ? 1 : 0;
    list.order[rank] = static_cast<std::uint16_t>(slot);
  }
  __syncthreads();
}

}  // namespace lockstep::detail
