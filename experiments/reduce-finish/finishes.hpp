#pragma once

#include <vector>

#include "sums/sums.hpp"

namespace lockstep::experiments {

inline constexpr const char* one_launch_name = "one launch";
inline constexpr const char* two_launches_name = "two launches";
inline constexpr const char* atomic_name = "atomic";

// A deferred not_guaranteed sum of I32 or F64 with a 64-bit count, finished in each way.
std::vector<harness::variant> finishes(const sum_problem& problem);

}  // namespace lockstep::experiments
