// One variant on one row, run once in the simulator, by a process that does nothing else. A finding ends the process.
#pragma once

#include <lockstep/harness/study.hpp>

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "model/result.hpp"

namespace lockstep::detail {

// As JSON and CSV call them.
inline constexpr std::array counter_names{"launches",       "global_load_requests", "global_store_requests",
                                          "sectors_read",   "sectors_written",      "shared_requests",
                                          "bank_conflicts", "global_atomics",       "shared_atomics",
                                          "barriers",       "warp_collectives"};

struct simulated_outcome {
  outcome result = outcome::timed;  // which here means that the output is right
  std::string reason;
  std::array<std::uint64_t, counter_names.size()> counters{};  // of the variant's launch, without set-up and check
};

// Throws std::runtime_error unless this process runs in the simulator.
void simulate_case(const harness::row& row, const std::string& variant, const std::filesystem::path& outcome_file);

// Nothing if the process did not get to its end.
std::optional<simulated_outcome> read_outcome(const std::filesystem::path& outcome_file);

}  // namespace lockstep::detail
