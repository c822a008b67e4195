// Choosing the prefixes from a sample, and counting the keys of each.
#pragma once

#include <cooperative_groups.h>

#include <cstdint>

#include <lockstep/sort/histogram.cuh>
#include <lockstep/sort/prefixes/layout.cuh>

namespace lockstep::detail {

// Each thread gives a code of the sample. The plan has no prefixes if another path will be quicker. It holds barriers.
template <class Code>
__device__ prefix_plan<Code> plan_prefixes(Code sampled, std::uint32_t n, const prefix_shape& shape) {
  using shared_type = prefix_shared<Code>;
  constexpr int parts = 4096;
  auto& shared = simt::shared<shared_type>();
  auto& own_parts = reinterpret_cast<uint4*>(shared.tally.of_prefix)[threadIdx.x];
  own_parts = uint4{};
  auto spread = key_spread<Code>::of_block(sampled, sampled, shared.extremes);
  if (spread.span == 0) return {};

  // Seven keys in one part are a clump, which even keys show once in 20,000 samples.
  spread.widen();
  spread.divide_into(parts);
  const std::uint32_t earlier = atomicAdd(&shared.tally.of_prefix[spread.part_of(sampled)], 1U);
  if (block::any(earlier >= 6)) return {};
  const uint4 own = own_parts;
  const std::uint32_t of_warp = warp::sum(own.x + own.y + own.z + own.w), pairs = warp::sum(earlier);
  if (warp::lane() == 0) shared.warp_totals[warp::index()] = of_warp, shared.warp_notes[warp::index()] = pairs;
  __syncthreads();

  // Of even keys an eighth gets 128, and the fullest seldom 42 more. Uneven ones peak higher than their fullest eighth.
  std::uint32_t eighth = shared.warp_totals[warp::lane()];
  eighth += __shfl_xor_sync(all_lanes, eighth, 1);
  eighth += __shfl_xor_sync(all_lanes, eighth, 2);
  const std::uint32_t densest = ~warp::least(~eighth);
  const float needed = __fdividef(static_cast<float>(n) * (densest <= 170 ? 1.1F : static_cast<float>(densest) / 96),
                                  static_cast<float>(shape.most_in_group));
  // Smooth keys have about as many pairs in one part as the fullest eighth has keys, or fewer.
  if (needed > most_prefixes || 2 * warp::sum(shared.warp_notes[warp::lane()]) > 3 * densest) return {};

  // Small prefixes fill the groups better, but more than a block can tally take a second reading.
  const float wanted = 2 * needed <= shared_type::most_tallied ? 2 * needed : needed;
  const int step = wanted < shared_type::most_tallied ? digit_values : 2 * digit_values;
  const int prefixes = smaller(static_cast<int>(wanted / static_cast<float>(step) + 1) * step, int{most_prefixes});
  spread.divide_into(prefixes);
  return {spread, prefixes};
}

// Zeroes the board, and fills in its sizes, the signs of zeros and whether a prefix overflows a group. Where a block
// cannot tally all prefixes, two read the same keys at the same time. It ends with a meeting.
template <class Coder, class Code>
__device__ void count_prefixes(const Code* keys, std::uint32_t n, const Coder& coder, const prefix_plan<Code>& plan,
                               std::uint32_t most_in_group, prefix_board& board) {
  auto& tally = simt::shared<prefix_shared<Code>>().tally;
  const std::uint32_t halves = divide_up<std::uint32_t>(plan.prefixes, prefix_shared<Code>::most_tallied),
                      tallied = plan.prefixes / halves;
  clear_by_grid(board);
  clear_words(reinterpret_cast<uint4*>(tally.of_prefix), static_cast<int>(tallied / 4 + 1));
  clear_words(tally.of_digit, digit_values);
  __syncthreads();

  const std::uint32_t lowest = blockIdx.x % halves * tallied, share = divide_up(n, gridDim.x / halves * 32) * 32;
  const std::uint32_t begin = smaller(blockIdx.x / halves * share, n);
  zero_watch<Code> zeros;
  using stored = units<Code, 1>;
  for_each_key<prefix_threads, stored>(
      reinterpret_cast<const stored*>(keys), begin, static_cast<int>(smaller(share, n - begin)),
      [&](const auto& some, auto number) {
#pragma unroll
        for (int i = 0; i < number.value; ++i) {
          if (Coder::is_float) zeros.see(some[i].unit[0]);
          // A word behind the counters takes the other half, which spares a branch.
          atomicAdd(&tally.of_prefix[smaller(plan.prefix_of(coder.encode(some[i].unit[0])) - lowest, tallied)], 1U);
        }
      });
  cooperative_groups::this_grid().sync();

  // The sum that a block's addition makes shows whether a prefix is too large for a group.
  constexpr int batch = 8;
  std::uint32_t largest = 0;
#pragma unroll 1
  for (std::uint32_t first = threadIdx.x; first < tallied; first += batch * prefix_threads) {
    std::uint32_t counts[batch]{}, before[batch]{};
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      const std::uint32_t i = first + k * prefix_threads;
      if (i >= tallied) break;
      counts[k] = tally.of_prefix[i];
      before[k] = simt::atomic_add(&board.sizes[lowest + i], counts[k]);
      const std::uint32_t of_warp = warp::sum(counts[k]);
      if (warp::lane() == 0) atomicAdd(&tally.of_digit[i / digit_values], of_warp);
    }
#pragma unroll
    for (int k = 0; k < batch; ++k) largest = larger(largest, before[k] + counts[k]);
  }
  if (Coder::is_float) zeros.report(board.zeros);
  if (block::any(largest > most_in_group) && threadIdx.x == 0) simt::atomic_or(&board.overflows, 1);
  if (threadIdx.x < tallied / digit_values)
    simt::atomic_add(&board.sizes[most_prefixes + lowest / digit_values + threadIdx.x], tally.of_digit[threadIdx.x]);
  cooperative_groups::this_grid().sync();
}

}  // namespace lockstep::detail
