// Benchmarks without a GPU: each variant runs once in the simulator, on the rows that are small enough for it.
#pragma once

#include <lockstep/harness/study.hpp>

#include <filesystem>
#include <string>
#include <vector>

#include "cli/checking_arguments.hpp"

namespace lockstep::detail {

// Such as "CUDA finds no GPU (...)", or empty if the benchmarks are to be timed.
std::string reason_to_simulate(const checking_arguments& arguments);

// One build to check. A candidate of `tune` has a name and a library; the program's own benchmarks have neither.
struct build_to_check {
  std::string candidate;
  std::filesystem::path library;
  std::string why_unbuilt;
};

// Prints each case's outcome and counters, and returns the exit status.
int check_in_simulator(const std::vector<harness::study>& studies, const std::vector<build_to_check>& builds,
                       const checking_arguments& arguments, const std::string& why, const std::string& format);

}  // namespace lockstep::detail
