// A rank sort (enumeration sort) of a few thousand numbers, in one kernel with no communication between blocks. A key's
// rank is the number of keys that sort before it. Each block finds the ranks of 32 keys:
//   1. It sorts those 32.
//   2. It binary-searches every other key among them, and counts the keys in each gap.
//   3. A prefix sum over the gaps gives the ranks, and it writes its items there.
// Every block reads all keys, so this cannot sort in place.
#pragma once

#include <cstddef>
#include <cstdint>

#include <lockstep/common/block.cuh>
#include <lockstep/onesweep/job.cuh>
#include <lockstep/simt.cuh>

namespace lockstep::detail {
inline namespace LOCKSTEP_DETAIL_BUILD {

struct rank_sort {
  static constexpr int per_block = 32, threads = 512, loads = 8;
  // The work grows with the square of the count.
  static constexpr int max_items = 8192;
  static constexpr std::size_t max_value_bytes = 32;
};

template <class Bits>
struct alignas(16) rank_sort_shared {
  Bits given[rank_sort::per_block];
  Bits ordered[rank_sort::per_block];
  std::uint32_t in_gap[rank_sort::per_block];  // in_gap[i] counts the keys between ordered[i - 1] and ordered[i]
};

// Called by the first warp, a lane for each key. Returns this key's rank among them.
template <class Bits>
__device__ int order_own_keys(Bits mine, rank_sort_shared<Bits>& shared) {
  shared.given[warp::lane()] = mine;
  __syncwarp();
  int rank = 0;
#pragma unroll
  for (int i = 0; i < rank_sort::per_block; ++i) {
    rank += (i < warp::lane() ? shared.given[i] <= mine : shared.given[i] < mine) ? 1 : 0;
  }
  shared.ordered[rank] = mine;
  shared.in_gap[rank] = 0;
  return rank;
}

// The number of the block's keys that are below `limit`, by binary search.
template <class Bits>
__device__ int count_below(Bits limit, const rank_sort_shared<Bits>& shared) {
  const Bits* next = shared.ordered;
#pragma unroll
  for (int step = rank_sort::per_block / 2; step > 0; step /= 2) {
    if (next[step - 1] < limit) next += step;
  }
  return static_cast<int>(next - shared.ordered) + (*next < limit ? 1 : 0);
}

template <class Job, class Count>
__global__ void __launch_bounds__(rank_sort::threads) rank_sort_kernel(Job job, Count count) {
  using stored = typename Job::digits_type::stored;
  using radix_key = typename Job::digits_type::radix_key;
  constexpr radix_key largest = ~radix_key{0};
  const key_reader key_of(job.digits, job.range);
  auto& shared = simt::shared<rank_sort_shared<radix_key>>();
  const int thread = static_cast<int>(threadIdx.x), first = static_cast<int>(blockIdx.x) * rank_sort::per_block;
  const auto n = static_cast<int>(count.read());
  if (first >= n) return;

  // 1. Issue all loads at once. The first warp sorts the block's own items, and pads them with the largest key.
  stored others[rank_sort::loads]{};
  const auto load_others = [&](int begin) {
#pragma unroll
    for (int k = 0; k < rank_sort::loads; ++k) {
      if (const int i = begin + k * rank_sort::threads + thread; i < n) others[k] = job.keys.input[i];
    }
  };
  load_others(0);
  const bool has_item = thread < rank_sort::per_block && first + thread < n;
  stored key{};
  [[maybe_unused]] typename decltype(job.values)::stored value{};
  if (has_item) key = job.keys.input[first + thread];
  if constexpr (Job::has_values) {
    if (has_item) value = job.values.input[first + thread];
  }
  int rank = 0;
  if (warp::index() == 0) rank = order_own_keys(has_item ? key_of(key) : largest, shared);
  __syncthreads();

  // 2. Count the other keys into the gaps. Among equal keys, the earlier goes first.
#pragma unroll 1
  for (int begin = 0; begin < n; begin += rank_sort::loads * rank_sort::threads) {
    if (begin > 0) load_others(begin);
    // Two searches at a time overlap their latency, and a small sort still skips most of the unrolled loop.
#pragma unroll
    for (int pair = 0; pair < rank_sort::loads; pair += 2) {
      if (begin + pair * rank_sort::threads + warp::index() * 32 >= n) break;
      int gap[2];
#pragma unroll
      for (int k = 0; k < 2; ++k) {
        const int i = begin + (pair + k) * rank_sort::threads + thread;
        const radix_key bits = key_of(others[pair + k]);
        const bool is_earlier = i < first, is_later = i >= first + rank_sort::per_block && i < n && bits != largest;
        const int below = count_below<radix_key>(is_earlier ? bits : bits + 1, shared);
        gap[k] = is_earlier || is_later ? below : rank_sort::per_block;
      }
#pragma unroll
      for (const int each : gap) {
        if (each < rank_sort::per_block) atomicAdd(&shared.in_gap[each], 1U);
      }
    }
  }
  __syncthreads();

  // 3. Write.
  if (warp::index() > 0) return;
  const unsigned to = rank + __shfl_sync(all_lanes, warp::inclusive_sum(shared.in_gap[thread]), rank);
  if (!has_item) return;
  if (job.io.keys_are_wanted) job.keys.result[to] = key;
  if constexpr (Job::has_values) job.values.result[to] = value;
}

template <class Job, class Count>
status launch_rank_sort(const Job& job, const Count& count, cudaStream_t stream) {
  const auto blocks = static_cast<unsigned>(divide_up<std::int64_t>(count.capacity, rank_sort::per_block));
  return simt::launch(rank_sort_kernel<Job, Count>,
                      {.grid = larger(blocks, 1U),
                       .block = rank_sort::threads,
                       .shared_bytes = sizeof(rank_sort_shared<typename Job::digits_type::radix_key>),
                       .stream = stream},
                      job, count);
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
