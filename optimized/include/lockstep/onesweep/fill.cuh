// Writes sorted integer keys from their counts alone. Equal keys are identical, so none of them needs to move.
#pragma once

#include <cstdint>

#include <lockstep/onesweep/job.cuh>

namespace lockstep::detail {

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
  std::uint64_t repeated = 0;
#pragma unroll 1
  for (int at = span.head + per_vector * thread, end = 0; at <= size - per_vector; at += per_vector * Threads) {
    if (at >= end) {
      int run = 0;
#pragma unroll
      for (int step = Runs / 2; step > 0; step /= 2) run += static_cast<int>(starts[run + step]) <= at ? step : 0;
      end = end_of(run), repeated = value_of(run) * (UINT64_MAX / static_cast<Item>(~Item{0}));
    }
    if (at + per_vector <= end) *reinterpret_cast<ulonglong2*>(items + at) = {repeated, repeated};
  }
}

// Writes items [first, first + size) of the result, for integers that differ only in the digit of pass 0. `start` is
// the offset of this thread's digit, and `some_key` has the keys' other bits. It contains a barrier, after which only
// the first `Writers` threads have work.
template <int Threads, int Writers = Threads, class Job>
__device__ void fill_keys(const Job& job, sort_buffer target, std::int64_t first, int size, std::int64_t start,
                          std::uint64_t some_key = 0) {
  using raw = unsigned_of<Job::key_bytes>;
  auto* starts = reinterpret_cast<std::uint32_t*>(simt::shared<sort_shared<Threads, Job::max_passes>>().offsets);
  if (owns_digit())
    starts[threadIdx.x] = static_cast<std::uint32_t>(smaller(larger(start, first), first + size) - first);
  __syncthreads();
  if (threadIdx.x >= Writers) return;
  // An integer's map only flips bits, so two keys differ where their digits do.
  const digit_window window = job.range.window(0);
  const unsigned its_digit = job.digits.digit({{static_cast<raw>(some_key)}}, window);
  const auto key_with = [&](unsigned digit) {
    return static_cast<raw>(some_key ^ std::uint64_t{digit ^ its_digit} << window.shift);
  };
  write_runs<Writers, digit_values>(reinterpret_cast<raw*>(job.keys.at(target) + first), size, starts, key_with);
}

}  // namespace lockstep::detail
