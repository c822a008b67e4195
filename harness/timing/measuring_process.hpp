// One measuring process of a study. It measures some rows once, and writes them to a result file of its own.
#pragma once

#include <lockstep/harness/study.hpp>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace lockstep::detail {

struct process_settings {
  std::size_t number = 1;  // among the study's processes
  std::filesystem::path file;
  std::filesystem::path must_match;  // a result that this one will be added to, or empty
  std::vector<std::size_t> rows;     // indices into the study's
  std::uint32_t seed = 0;
  std::size_t repeat = 0;
  bool audits = false;  // whether to audit the CUDA calls, and time nothing
  std::string alone;    // when not empty, the only variant to time. Its set-up then counts towards a row's time
  std::function<bool()> must_stop;  // asked before each row
  std::vector<std::string> benchmark_flags;
};

// Writes no file when it measured no row. Call it once in a process: Google Benchmark's state is global.
void run_measuring_process(const harness::study& study, const process_settings& settings);

// If the flag is --benchmark_out, the file that the process writes for it. Each process has its own.
std::optional<std::filesystem::path> benchmark_output(const std::string& flag, const std::string& study,
                                                      std::size_t process);

}  // namespace lockstep::detail
