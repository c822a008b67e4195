// Sorting bytes that nothing tells apart. They need not move: the count of each value says what every place holds.
#pragma once

#include <cstdint>

#include <lockstep/sort/histogram.cuh>
#include <lockstep/sort/job.cuh>

namespace lockstep::detail {

// Up to here one block is quicker than several, which must meet between counting and writing.
inline constexpr int most_counted_in_one_block = 1 << 16;

// Writes places [first, first + size) of the result. `start` is where this thread's digit starts. It holds a barrier.
template <int Threads, class Job>
__device__ void write_runs(const Job& job, place target, std::int64_t first, int size, std::int64_t start) {
  std::uint32_t* starts = simt::shared<sort_shared<Threads, Job::most_passes>>().offset_low;
  if (owns_digit())
    starts[threadIdx.x] = static_cast<std::uint32_t>(smaller(larger(start, first), first + size) - first);
  __syncthreads();
  auto* bytes = reinterpret_cast<unsigned char*>(job.keys.at(target) + first);
  const auto end_of = [&](int digit) { return digit + 1 < digit_values ? static_cast<int>(starts[digit + 1]) : size; };
  // The map is its own inverse.
  const auto byte_of = [&](int digit) { return job.digits.map(static_cast<std::uint8_t>(digit)); };
  const int thread = static_cast<int>(threadIdx.x);

  // Each digit's threads write the ends of its run, where it shares a vector with others.
  constexpr int threads_per_digit = Threads / digit_values;
  if (const int digit = thread / threads_per_digit; digit < digit_values) {
    unsigned char* run = bytes + starts[digit];
    const int length = end_of(digit) - static_cast<int>(starts[digit]);
    const vector_span span(run, length);
#pragma unroll 1
    for (int i = thread % threads_per_digit; span.loose_item(i) < length; i += threads_per_digit) {
      run[span.loose_item(i)] = byte_of(digit);
    }
  }

  // One run may hold most keys, so all threads share the vectors, and find each one's run by bisection.
  const vector_span span(bytes, size);
#pragma unroll 1
  for (int at = span.head + 16 * thread; at + 16 <= size; at += 16 * Threads) {
    int digit = 0;
#pragma unroll
    for (int step = digit_values / 2; step > 0; step /= 2)
      digit += static_cast<int>(starts[digit + step]) <= at ? step : 0;
    const unsigned word = byte_of(digit) * 0x01010101U;
    if (at + 16 <= end_of(digit)) *reinterpret_cast<uint4*>(bytes + at) = {word, word, word, word};
  }
}

template <int Threads, class Job>
__device__ void count_in_one_block(Job& job, int n, const sort_shape& shape) {
  auto& shared = simt::shared<sort_shared<Threads, Job::most_passes>>();
  prefetch(job.keys, place::input, 0, n);
  std::uint64_t count = 0;
  count_digits<Threads>(job, 0, n, shape, [] {}, [&](int /*pass*/, int /*digit*/, std::uint32_t sum) { count = sum; });
  write_runs<Threads>(job, place::result, 0, n,
                      static_cast<std::int64_t>(sum_of_lower_digits(count, shared.warp_totals)));
}

}  // namespace lockstep::detail
