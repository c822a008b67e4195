// Library calls that are compiled twice, so that identical code runs from two addresses, as two builds of it would.
// The second copy is the library under another namespace.
#pragma once

#include <lockstep/harness/trial.hpp>

#include <cstdint>
#include <string>

#include "common/sorts/sorts.hpp"

namespace lockstep::experiments {

struct integer_arrays {
  const std::int32_t* input = nullptr;
  std::int32_t* output = nullptr;
  std::int32_t items = 0;
};

// For a sort of I32 keys that has been set up.
inline integer_arrays keys_of(const sort_problem& problem) {
  return {static_cast<const std::int32_t*>(problem.keys), static_cast<std::int32_t*>(problem.sorted_keys),
          problem.items};
}

// The thread that stores the sum first spins for `extra_cycles`.
harness::variant first_sum(const std::string& name, const integer_arrays& arrays, long long extra_cycles);
harness::variant second_sum(const std::string& name, const integer_arrays& arrays, long long extra_cycles);

// The first copy of the sort is lockstep_sort.
harness::variant second_sort(const std::string& name, const integer_arrays& arrays);
harness::variant second_sort_from_pool(const std::string& name, const integer_arrays& arrays);

// The variant, followed by a kernel of one thread that spins for `extra_cycles`.
harness::variant with_delay(harness::variant inner, long long extra_cycles);

}  // namespace lockstep::experiments
