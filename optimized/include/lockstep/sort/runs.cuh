// Ordering a block's runs of the top digit, which lie in shared memory, without further passes. Where the keys spread
// evenly over the next two digits, one counting leaves bins so small that each key ranks itself.
#pragma once

#include <cstdint>

#include <lockstep/sort/job.cuh>

namespace lockstep::detail {

// With fewer, a block's work on its runs may take longer than the passes that it saves.
inline constexpr int least_passes_for_runs = 3;

// Returns false if a bin is too full, and has not touched `binned`. Otherwise `order` has each place's position. It ends with a barrier. `ends` has
// a word for each key and one before them, and `binned` has room for a position of each.
template <int Threads, class Job, class Stored>
__device__ bool try_to_order_runs(const Job& job, const Stored* keys, int n, int top_pass, std::uint32_t* ends,
                                  std::uint16_t* binned, std::uint16_t* order) {
  constexpr std::uint32_t fullest_bin = 24, three_digits = 1 << 24;
  const int thread = static_cast<int>(threadIdx.x), shift = job.range.window(top_pass - 2).shift;
  const auto bits_at = [&](int i) { return job.digits.bits_in(keys[i], job.range); };
  const auto word_of = [&](auto bits) { return static_cast<std::uint32_t>(bits >> shift) % three_digits; };
  const std::uint32_t lowest = word_of(bits_at(0)) & ~0xffffU, runs = ((word_of(bits_at(n - 1)) - lowest) >> 16) + 1;
  const std::uint32_t scale = (static_cast<std::uint32_t>(n) << 16) / runs;
  const auto bin_of = [&](auto bits) { return static_cast<int>(__umulhi(word_of(bits) - lowest, scale)); };

  for (int i = thread; i <= n; i += Threads) ends[i - 1] = 0;
  __syncthreads();
  std::uint32_t latest = 0;
#pragma unroll 2
  for (int i = thread; i < n; i += Threads) {
    const std::uint32_t arrival = atomicAdd(&ends[bin_of(bits_at(i))], 1U);
    order[i] = static_cast<std::uint16_t>(arrival), latest = larger(latest, arrival);
  }
  if (block::any(latest >= fullest_bin)) return false;

  // An odd number of bins for each thread keeps the lanes in different banks.
  const int each = divide_up(n, Threads) | 1, first = smaller(thread * each, n), last = smaller(first + each, n);
  std::uint32_t sum = 0;
#pragma unroll 4
  for (int bin = first; bin < last; ++bin) sum += ends[bin];
  sum = block::sum_before(sum, simt::shared<sort_shared<Threads, Job::most_passes>>().warp_sums);
#pragma unroll 4
  for (int bin = first; bin < last; ++bin) ends[bin] = sum += ends[bin];
  __syncthreads();

#pragma unroll 2
  for (int i = thread; i < n; i += Threads) binned[ends[bin_of(bits_at(i)) - 1] + order[i]] = static_cast<std::uint16_t>(i);
  __syncthreads();

#pragma unroll 1
  for (int slot = thread; slot < n; slot += Threads) {
    const int position = binned[slot];
    const auto own = bits_at(position);
    const std::uint32_t begin = ends[bin_of(own) - 1], end = ends[bin_of(own)];
    std::uint32_t rank = begin;
#pragma unroll 2
    for (std::uint32_t i = begin; i < end; ++i) {
      const int other = binned[i];
      rank += (other < position ? bits_at(other) <= own : bits_at(other) < own) ? 1 : 0;
    }
    order[rank] = static_cast<std::uint16_t>(position);
  }
  __syncthreads();
  return true;
}

}  // namespace lockstep::detail
