// The counting sort of 8-bit integers without values. Equal keys are identical, so nothing needs to move: the histogram
// alone determines the output.
#pragma once

#include <cstdint>

#include <lockstep/onesweep/histogram.cuh>
#include <lockstep/onesweep/job.cuh>

namespace lockstep::detail {

// Up to this size one block is faster than several, which must synchronise between counting and writing.
inline constexpr int max_counted_in_one_block = 1 << 16;

// Run-length decoding: fills `size` items with runs of value_of(run). `starts` holds the runs' offsets, rising from 0.
template <int Threads, int Runs, class Item, class ValueOf>
__device__ void write_runs(Item* items, int size, const std::uint32_t* starts, ValueOf value_of) {
  constexpr int per_vector = 16 / sizeof(Item);
  const auto end_of = [&](int run) { return run + 1 < Runs ? static_cast<int>(starts[run + 1]) : size; };
  const int thread = static_cast<int>(threadIdx.x);

  // A group of threads for each run writes its unaligned ends, which share a vector with other runs.
  constexpr int threads_per_run = Threads / Runs;
  if (const int run = thread / threads_per_run; run < Runs) {
    Item* own = items + starts[run];
    const int length = end_of(run) - static_cast<int>(starts[run]);
    const vector_span span(own, length);
#pragma unroll 1
    for (int i = thread % threads_per_run; span.leftover_item(i) < length; i += threads_per_run) {
      own[span.leftover_item(i)] = value_of(run);
    }
  }

  // One run may hold most of the keys, so all threads share the full vectors. Each finds its next run by binary search.
  const vector_span span(items, size);
  int run = 0;
#pragma unroll 1
  for (int at = span.head + per_vector * thread; at <= size - per_vector; at += per_vector * Threads) {
    if (at >= end_of(run)) {
      run = 0;
#pragma unroll
      for (int step = Runs / 2; step > 0; step /= 2) run += static_cast<int>(starts[run + step]) <= at ? step : 0;
    }
    const unsigned word = value_of(run) * (sizeof(Item) == 1 ? 0x01010101U : 0x00010001U);
    if (at + per_vector <= end_of(run)) *reinterpret_cast<uint4*>(items + at) = {word, word, word, word};
  }
}

// Writes items [first, first + size) of the result. `start` is the offset of this thread's digit. It contains a
// barrier.
template <int Threads, class Job>
__device__ void write_bytes(const Job& job, sort_buffer target, std::int64_t first, int size, std::int64_t start) {
  auto* starts = reinterpret_cast<std::uint32_t*>(simt::shared<sort_shared<Threads, Job::max_passes>>().offsets);
  if (owns_digit())
    starts[threadIdx.x] = static_cast<std::uint32_t>(smaller(larger(start, first), first + size) - first);
  __syncthreads();
  // The map is its own inverse.
  write_runs<Threads, digit_values>(reinterpret_cast<std::uint8_t*>(job.keys.at(target) + first), size, starts,
                                    [&](int digit) { return job.digits.map(static_cast<std::uint8_t>(digit)); });
}

template <int Threads, class Job>
__device__ void count_in_one_block(Job& job, int n, const sort_shape& shape) {
  auto& shared = simt::shared<sort_shared<Threads, Job::max_passes>>();
  prefetch(job.keys, sort_buffer::input, 0, n);
  std::uint64_t count = 0;
  count_digits<Threads>(
      job, 0, n, shape, [](upper_bits) {}, [&](int /*pass*/, int /*digit*/, std::uint32_t sum) { count = sum; });
  write_bytes<Threads>(job, sort_buffer::result, 0, n,
                       static_cast<std::int64_t>(exclusive_sum_over_digits(count, shared.warp_totals)));
}

}  // namespace lockstep::detail
