// What some code asks of CUDA, as CUPTI reports it.
#pragma once

#include <functional>

#include "results/result.hpp"

namespace lockstep::detail {

// Counts the calls of every thread while `work` runs. The first use attaches CUPTI for the rest of the process.
// Throws std::runtime_error when CUPTI cannot be had.
call_counts trace_calls(const std::function<void()>& work);

}  // namespace lockstep::detail
