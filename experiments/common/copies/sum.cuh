// The source of both copies of the sum.
#pragma once

#include <lockstep/reduce.cuh>

#include <iterator>

#include "common/lockstep_variant.cuh"

namespace lockstep::experiments {

__device__ inline void spin(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}

// An output of one item that spins before it is written. That store is the kernel's last act, so the whole kernel
// takes that much longer.
struct delayed_output {
  using iterator_category = std::output_iterator_tag;
  using value_type = std::int32_t;
  using difference_type = std::ptrdiff_t;
  using pointer = value_type*;
  using reference = value_type&;

  pointer item;
  long long extra_cycles;

  __device__ reference operator*() const {
    spin(extra_cycles);
    return *item;
  }
};

inline harness::variant delayed_sum(const std::string& name, const std::int32_t* input, delayed_output output,
                                    std::int32_t items) {
  return lockstep_variant(name, [=](auto... options) { return lockstep::sum(input, output, items, options...); });
}

}  // namespace lockstep::experiments
