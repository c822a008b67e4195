// A block-wide radix select on distinct numbers in shared memory. Each step builds a histogram of the current range in
// equal-width bins, and narrows the range to the bin with the last wanted number.
#pragma once

#include <cstdint>

#include <lockstep/block/key_compression.cuh>
#include <lockstep/block/scan.cuh>
#include <lockstep/top_k/plan.cuh>

namespace lockstep::detail::block {

template <class Number>
struct radix_select_storage {
  Number least[top_k_shape::warps], greatest[top_k_shape::warps];
  scan_storage scan;
  struct found_bin {
    std::uint32_t number, before, count;
  } bin;
};

// Returns a threshold that `wanted` numbers are within, and at most `slack` more. Thread t reads entries t, t + threads
// and so on. `bins` has 2^bin_bits words. It contains barriers.
template <class Number>
__device__ Number radix_select(const Number* list, std::uint32_t count, std::uint32_t wanted, std::uint32_t slack,
                               radix_select_storage<Number>& shared, std::uint32_t* bins) {
  constexpr int block_threads = top_k_shape::threads, block_warps = top_k_shape::warps;
  Number low = ~Number{0}, high = 0;
#pragma unroll 2
  for (auto i = threadIdx.x; i < count; i += block_threads) low = smaller(low, list[i]), high = larger(high, list[i]);
  low = warp::reduce_min(low), high = ~warp::reduce_min(~high);
  if (warp::lane() == 0) shared.least[warp::index()] = low, shared.greatest[warp::index()] = high;
  auto& own_bins = reinterpret_cast<uint4*>(bins)[thread()];
  own_bins = uint4{};
  __syncthreads();
  low = warp::reduce_min(shared.least[warp::lane() % block_warps]);
  high = ~warp::reduce_min(~shared.greatest[warp::lane() % block_warps]);

#pragma unroll 1
  while (true) {
    const int shift = larger(bit_width<Number>(high - low) - top_k_shape::bin_bits, 0);
#pragma unroll 2
    for (auto i = threadIdx.x; i < count; i += block_threads) {
      if (const Number above = list[i] - low; above <= high - low)
        atomicAdd(bins + static_cast<std::uint32_t>(above >> shift), 1U);
    }
    __syncthreads();
    const std::uint32_t counts[] = {own_bins.x, own_bins.y, own_bins.z, own_bins.w};
    own_bins = uint4{};
    exclusive_sum sum(shared.scan);
    sum.supply(counts[0] + counts[1] + counts[2] + counts[3]);
    __syncthreads();
    std::uint32_t before = sum.prefix(block_warps);
#pragma unroll
    for (std::uint32_t i = 0; i < 4; before += counts[i++]) {
      if (before < wanted && wanted <= before + counts[i]) shared.bin = {4 * threadIdx.x + i, before, counts[i]};
    }
    __syncthreads();
    const auto bin = shared.bin;
    low += Number{bin.number} << shift;
    high = low + smaller<Number>(high - low, (Number{1} << shift) - 1);
    wanted -= bin.before;
    if (uniform(bin.count - wanted) <= slack) return high;
  }
}

}  // namespace lockstep::detail::block
