// Calls of the library that are compiled twice, so that identical code can be compared as two builds of it would be:
// from two places in memory. The second copy is the library under another namespace.
#pragma once

#include <lockstep/harness/trial.hpp>

#include <cstdint>
#include <string>

namespace lockstep::experiments {

struct integer_problem {
  const std::int32_t* input = nullptr;
  std::int32_t* output = nullptr;
  std::int32_t items = 0;
};

// The thread that stores the sum first counts `extra_cycles`.
harness::variant first_sum(const std::string& name, const integer_problem& problem, long long extra_cycles);
harness::variant second_sum(const std::string& name, const integer_problem& problem, long long extra_cycles);

// The first copy of the sort is lockstep_sort_keys.
harness::variant second_sort(const std::string& name, const integer_problem& problem);
harness::variant second_sort_from_pool(const std::string& name, const integer_problem& problem);

// The variant, and then one thread that counts `extra_cycles`.
harness::variant with_tail(harness::variant inner, long long extra_cycles);

}  // namespace lockstep::experiments
