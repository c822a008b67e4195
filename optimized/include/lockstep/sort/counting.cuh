// Sorting bytes that nothing tells apart. They need not move: the count of each value says what every place holds.
#pragma once

#include <cstdint>

#include <lockstep/sort/histogram.cuh>
#include <lockstep/sort/job.cuh>

namespace lockstep::detail {

// Up to here one block is quicker than several, which must meet between counting and writing.
inline constexpr int most_counted_in_one_block = 1 << 16;

__device__ inline void fill_by_warp(unsigned char* target, int size, unsigned char byte) {
  const vector_span span(target, size);
  const unsigned word = byte * 0x01010101U;
  auto* vectors = reinterpret_cast<uint4*>(target + span.head);
#pragma unroll 1
  for (int i = warp::lane(); i < span.vectors; i += 32) vectors[i] = {word, word, word, word};
  if (const int loose = span.loose_item(warp::lane()); loose < size) target[loose] = byte;
}

// Writes places [first, first + size) of the result. `start` is where this thread's digit starts. It holds a barrier.
template <int Threads, class Job>
__device__ void write_runs(const Job& job, place target, std::int64_t first, int size, std::int64_t start) {
  std::uint32_t* starts = simt::shared<sort_shared<Threads, Job::most_passes>>().offset_low;
  if (owns_digit())
    starts[threadIdx.x] = static_cast<std::uint32_t>(smaller(larger(start, first), first + size) - first);
  __syncthreads();
  auto* bytes = reinterpret_cast<unsigned char*>(job.keys.at(target) + first);
  for (int digit = warp::index(); digit < digit_values; digit += Threads / 32) {
    const int begin = static_cast<int>(starts[digit]);
    const int end = digit + 1 < digit_values ? static_cast<int>(starts[digit + 1]) : size;
    // The map is its own inverse.
    if (begin < end) fill_by_warp(bytes + begin, end - begin, job.digits.map(static_cast<std::uint8_t>(digit)));
  }
}

template <int Threads, class Job>
__device__ void count_in_one_block(Job& job, int n, const sort_shape& shape) {
  auto& shared = simt::shared<sort_shared<Threads, Job::most_passes>>();
  std::uint64_t count = 0;
  count_digits<Threads>(job, 0, n, shape, [] {}, [&](int /*pass*/, int /*digit*/, std::uint32_t sum) { count = sum; });
  write_runs<Threads>(job, place::result, 0, n,
                      static_cast<std::int64_t>(sum_of_lower_digits(count, shared.warp_totals)));
}

}  // namespace lockstep::detail
