// One process's share of a study: it measures the rows that lack this pass, and adds them to the result file.
#pragma once

#include <lockstep/harness/study.hpp>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "timing/rounds.hpp"

namespace lockstep::detail {

struct pass_settings {
  std::size_t number = 1;  // a row is measured when fewer processes than this have measured it
  bool resume = false;     // whether the first pass keeps what the file holds
  std::filesystem::path file;
  std::vector<std::size_t> rows;  // indices into the study's
  std::uint32_t seed = 0;
  sampling_budget budget;
  std::chrono::duration<double> time_left{};  // no row starts after this
  std::vector<std::string> benchmark_flags;
};

// Returns whether it measured any row. Call it once in a process: Google Benchmark's state is global.
bool run_pass(const harness::study& study, const pass_settings& settings);

}  // namespace lockstep::detail
