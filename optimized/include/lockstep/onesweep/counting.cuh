// The counting sort of 8-bit integers without values, in one block. The histogram alone determines the output.
#pragma once

#include <cstdint>

#include <lockstep/onesweep/fill.cuh>
#include <lockstep/onesweep/histogram.cuh>

namespace lockstep::detail {

// Up to this size one block is faster than several, which must synchronise between counting and writing.
inline constexpr int max_counted_in_one_block = 1 << 16;

template <int Threads, class Job>
__device__ void count_in_one_block(Job& job, int n, const sort_shape& shape) {
  auto& shared = simt::shared<sort_shared<Threads, Job::max_passes>>();
  prefetch(job.keys, sort_buffer::input, 0, n);
  std::uint64_t count = 0;
  count_digits<Threads>(
      job, 0, n, shape, [](seen_bits) {}, [&](int /*pass*/, int /*digit*/, std::uint32_t sum) { count = sum; });
  const auto start = static_cast<std::int64_t>(exclusive_sum_over_digits(count, shared.warp_totals));
  fill_keys<Threads>(job, sort_buffer::result, 0, n, start);
}

}  // namespace lockstep::detail
