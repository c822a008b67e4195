// Whether partitions will beat the stable path, judged from a sample of 1,024 keys. Costs are in passes of the stable
// path, as measured on an H200.
#pragma once

#include <cstdint>

#include <lockstep/sort/partitions/layout.cuh>

namespace lockstep::detail {

struct key_texture {
  float repeated = 0;     // the share of keys so common that they get a bucket of their own, and need no sorting
  bool is_rough = false;  // the others lie in clumps, so that their buckets must be merged
};

// `differing` has the bits that differ within the sample. `per_digit` starts and ends as zeros. It holds barriers.
template <class Whole>
__device__ key_texture texture_of(const Whole* sample, Whole differing) {
  // Below a float's sign and exponent come the bits that tell a bucket's bins apart. In smooth keys they are fair
  // coins.
  constexpr int passed_over = 12, watched = 18;
  auto& shared = simt::shared<partition_shared<Whole>>();
  const int bit = 8 * sizeof(Whole) - 1 - leading_zeros(differing) - passed_over - warp::lane();
  const Whole mask = warp::lane() < watched && bit >= 0 ? Whole{1} << bit : 0;
  // Each warp looks for copies of four keys.
  Whole probes[4];
#pragma unroll
  for (int k = 0; k < 4; ++k) probes[k] = sample[32 * warp::index() + 8 * k];
  unsigned ones = 0, copies = 0;
#pragma unroll 4
  for (int i = 0; i < 32; ++i) {
    ones += (sample[32 * warp::index() + i] & mask) != 0 ? 1 : 0;
    const Whole other = sample[32 * i + warp::lane()];
#pragma unroll
    for (int k = 0; k < 4; ++k)
      copies |= other == probes[k] && (i != warp::index() || warp::lane() != 8 * k) ? 1U << k : 0;
  }
  atomicAdd(&shared.per_digit[warp::lane()], ones);
  const int repeated = __syncthreads_count((warp::any_bits(copies) >> warp::lane() % 4 & 1) != 0);

  // A bit that never changes has a bias of 1, unless none below it changes either.
  const int excess = 2 * static_cast<int>(shared.per_digit[warp::lane()]) - partition_threads;
  const bool matters = mask != 0 && (differing & (mask - 1)) != 0;
  const unsigned bias = warp::sum(matters ? excess * excess : 0);
  __syncthreads();
  if (threadIdx.x < 32) shared.per_digit[threadIdx.x] = 0;
  return {static_cast<float>(repeated) / partition_threads, bias > partition_threads * partition_threads * 5 / 4};
}

// The stable path would make `passes`.
__host__ __device__ inline bool partitions_pay(const partition_shape& shape, std::uint32_t n, int item_bytes,
                                               int passes, bool is_even, key_texture keys) {
  // One round is mostly fixed costs, and to sort a sample would double them. Three passes take no longer.
  if (n <= shape.one_round()) return is_even && passes >= 4;

  const float narrowness = 8 / static_cast<float>(larger(item_bytes, 8)), others = 1 - keys.repeated;
  // Where some smooth keys are common, many more repeat too seldom for the sample. They crowd bins and buckets.
  const bool has_tail = !keys.is_rough && keys.repeated > 0.1F && others > 0.1F;
  const float later_rounds =
      (n <= shape.two_rounds() ? 1.0F : 2.0F) * smaller(2.5F * others, 1.0F) + (has_tail ? 1.0F : 0.0F);
  const auto merges = static_cast<float>(divide_up(larger(digit_bits * passes - 16, 1), 50));
  const float splitting = (1 + later_rounds) * (1.1F + 0.55F * narrowness);
  const float finishing = others * (0.8F + narrowness * (keys.is_rough || has_tail ? 1 + 5 * merges : 1));
  const float fixed = (is_even ? 6e6F : 12e6F) * narrowness / static_cast<float>(n);
  return splitting + finishing + fixed < static_cast<float>(passes) + 0.35F;
}

}  // namespace lockstep::detail
