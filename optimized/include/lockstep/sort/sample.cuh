// Reading keys as whole numbers, and drawing a sample of them.
#pragma once

#include <atomic>
#include <cstdint>

#include <lockstep/sort/job.cuh>

namespace lockstep::detail {

// A key as one unsigned number, with the bits outside the range cleared.
template <class Digits>
struct key_reader {
  using stored = typename Digits::stored;
  using whole = typename Digits::whole;
  decltype(Digits::map) map;
  int lowest_bit;
  whole mask;

  __device__ whole operator()(const stored& key) const { return map(key.unit[0]) & mask; }
};

template <class Job>
key_reader<typename Job::digits_type> reader_for(const Job& job) {
  return {job.digits.map, job.range.begin, job.digits.mask_of(job.range)};
}

// A number below `limit` that looks random.
__host__ __device__ inline std::uint32_t scattered(std::uint32_t number, std::uint32_t limit) {
  number = (number + 1) * 0x9e3779b1U;
  number = (number ^ number >> 15) * 0x85ebca6bU;
  number = (number ^ number >> 13) * 0xc2b2ae35U;
  return static_cast<std::uint32_t>(std::uint64_t{number} * limit >> 32);
}

// Each call samples other places, so no keys are slow every time. A graph's replays sample the same.
inline std::uint32_t next_sample_seed() {
  static std::atomic<std::uint32_t> calls;
  return scattered(calls.fetch_add(1, std::memory_order_relaxed), UINT32_MAX);
}

// Where each of 1,024 threads takes its key of the first sample. The places rise, so the sample shows any order.
__host__ __device__ inline std::uint32_t sampled_place(std::uint32_t n, std::uint32_t thread) {
  return static_cast<std::uint32_t>((std::uint64_t{thread} * n + scattered(thread, n)) / 1024);
}

// How many passes the stable path would make at least, if these bits differ among the keys. By a whole warp.
template <class Whole>
__device__ int passes_over(Whole differing) {
  const auto digit = static_cast<std::uint8_t>(differing >> warp::lane() % sizeof(Whole) * digit_bits);
  return __popc(__ballot_sync(all_lanes, warp::lane() < int{sizeof(Whole)} && digit != 0));
}

}  // namespace lockstep::detail
