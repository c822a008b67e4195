// lockstep simulate: an ordinary CUDA program, run on the CPU from its PTX.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace lockstep::detail {

struct simulate_arguments {
  std::vector<std::string> files;
  std::vector<std::string> program_arguments;
  std::vector<std::string> nvcc_flags;  // each may hold several words
  std::vector<std::string> accepted;
  std::string builds = "both";
  std::uint64_t first_seed = 1;
  int seeds = 1;
  std::string kernels;
  std::int64_t repeats = 0, launches = 0;  // 0 for no limit
  int multiprocessors = 0;                 // 0 for the default
  int step_limit = 0;                      // 0 for the default
  bool blocks_in_order = false;
  std::string format = "text";
};

int run_simulate(const simulate_arguments& arguments);

// The environment variables that pass the options on to the simulator. `confirms` says that a run with -G follows.
std::vector<std::pair<std::string, std::string>> runtime_settings(const simulate_arguments& arguments, bool confirms);

}  // namespace lockstep::detail
