// The options that `study` and `tune` have for a user's benchmark: its rows, and how it is checked in the simulator.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/simulate.hpp"

namespace lockstep::detail {

struct checking_arguments {
  std::vector<std::string> axes;  // NAME=VALUE,VALUE
  bool simulates = false;         // even with a GPU
  std::string largest = "2^20";   // the most work of a simulated row
  unsigned launch_limit = 0;      // in seconds; 0 for the default
  simulate_arguments simulator;
};

// For the hidden command that runs one case in the simulator.
struct case_arguments {
  std::string library;  // empty for this program's own benchmarks
  std::string benchmark;
  std::vector<std::string> values;
  std::string variant;
  std::string outcome_file;
  unsigned limit_seconds = 0;
};

int run_case(const case_arguments& arguments);

}  // namespace lockstep::detail
