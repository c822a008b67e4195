// The source of both copies of the sum.
#pragma once

#include <lockstep/reduce.cuh>

#include <iterator>

#include "lockstep_variant.cuh"

namespace lockstep::experiments {

__device__ inline void count_cycles(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}

// An output of one item. Nothing follows its store, so the whole kernel lasts that much longer.
struct lingering_output {
  using iterator_category = std::output_iterator_tag;
  using value_type = std::int32_t;
  using difference_type = std::ptrdiff_t;
  using pointer = value_type*;
  using reference = value_type&;

  pointer place;
  long long extra_cycles;

  __device__ reference operator*() const {
    count_cycles(extra_cycles);
    return *place;
  }
};

inline harness::variant lingering_sum(const std::string& name, const std::int32_t* input, lingering_output output,
                                      std::int32_t items) {
  return lockstep_variant(name, [=](auto... options) { return lockstep::sum(input, output, items, options...); });
}

}  // namespace lockstep::experiments
