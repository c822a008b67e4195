// Runs the Python package in plots/, which draws the figures and the report.
#pragma once

#include <string>
#include <vector>

namespace lockstep::detail {

// Passes on what the module says on standard error, and returns whether its exit status was 0.
bool run_python(const std::string& module, const std::vector<std::string>& arguments);

}  // namespace lockstep::detail
