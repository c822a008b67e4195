// -0 and +0 are equal keys, so they must come out in the order in which they went in. Where the input has both, they
// are copied from it again, over the sorted ones.
#pragma once

#include <cooperative_groups.h>

#include <cstdint>

#include <lockstep/sort/prefixes/layout.cuh>

namespace lockstep::detail {

// Notes which zeros a thread has seen, without a branch.
template <class Code>
struct zero_watch {
  static constexpr Code sign = ~(~Code{0} >> 1);
  static constexpr std::uint32_t both = 3;
  Code nearest[2]{1, 1};

  __device__ void see(Code raw) { nearest[0] = smaller(nearest[0], raw), nearest[1] = smaller(nearest[1], raw ^ sign); }
  [[nodiscard]] __device__ std::uint32_t signs() const { return (nearest[0] == 0 ? 1 : 0) + (nearest[1] == 0 ? 2 : 0); }
};

template <class Coder, class Code>
__device__ void restore_zeros(const Coder& coder, const Code* input, Code* result, std::uint32_t n,
                              const prefix_scratch& scratch) {
  constexpr int rows = 64 / sizeof(Code);
  auto& shared = simt::shared<prefix_shared<Code>>();
  // Each warp has a stretch of the input. Beyond its end the largest key stands in.
  const std::uint32_t length = divide_up(n, gridDim.x * prefix_threads) * 32;
  const std::uint32_t begin = smaller((blockIdx.x * 32 + warp::index()) * length, n), end = smaller(begin + length, n);
  const auto for_each_row = [&](auto visit) {
#pragma unroll 1
    for (std::uint32_t row = begin; row < end; row += 32 * rows) {
      Code keys[rows];
#pragma unroll
      for (int k = 0; k < rows; ++k) {
        const std::uint32_t i = row + 32 * k + warp::lane();
        keys[k] = i < end ? input[i] : coder.decode(~Code{0});
      }
#pragma unroll
      for (const Code key : keys) visit(key, key << 1 == 0);
    }
  };

  std::uint32_t zeros = 0, below = 0;
  for_each_row([&, lowest_zero = ~Code{0} >> 1](Code key, bool is_zero) {
    zeros += is_zero ? 1 : 0, below += coder.encode(key) < lowest_zero ? 1 : 0;
  });
  __syncthreads();
  std::uint32_t next = block::sum_before(zeros, shared.warp_totals);
  if (threadIdx.x == prefix_threads - 1) scratch.reports[blockIdx.x] = next + zeros;
  below = warp::sum(below);
  if (warp::lane() == 0) simt::atomic_add(&scratch.board->below_zero, below);
  cooperative_groups::this_grid().sync();

  std::uint32_t earlier = 0;
  for (std::uint32_t i = warp::lane(); i < blockIdx.x; i += 32) earlier += scratch.reports[i];
  next = __shfl_sync(all_lanes, next, 0) + warp::sum(earlier) + scratch.board->below_zero;
  if (warp::sum(zeros) == 0) return;
  for_each_row([&](Code key, bool is_zero) {
    const unsigned peers = __ballot_sync(all_lanes, is_zero);
    if (is_zero) result[next + __popc(peers & ((1U << warp::lane()) - 1))] = key;
    next += __popc(peers);
  });
}

}  // namespace lockstep::detail
