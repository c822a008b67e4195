// lockstep's sum with each way of joining the blocks' totals.
#pragma once

#include <lockstep/reduce/policy.cuh>

#include "common/sums/sums.hpp"

namespace lockstep::experiments {

// A deferred not_guaranteed sum of I32 or F64, with a 64-bit count.
harness::variant finished_sum(const std::string& name, const sum_problem& problem, reduce_finish finish);

}  // namespace lockstep::experiments
