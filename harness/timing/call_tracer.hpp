// Traces CUDA API calls through CUPTI.
#pragma once

#include <functional>

#include "model/result.hpp"

namespace lockstep::detail {

// Counts the calls of every thread while `work` runs. The first use attaches CUPTI for the rest of the process.
// Throws std::runtime_error when CUPTI cannot be had.
call_counts trace_calls(const std::function<void()>& work);

}  // namespace lockstep::detail
