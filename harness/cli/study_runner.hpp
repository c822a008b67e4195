// Runs one study. The command itself never touches the GPU: it starts measuring processes one after another, and merges
// what each has written into the study's result.
#pragma once

#include <chrono>
#include <optional>

#include "cli/commands.hpp"
#include "timing/schedule.hpp"

namespace lockstep::detail {

using moment = std::chrono::time_point<std::chrono::steady_clock, std::chrono::duration<double>>;

// The file that a measuring process writes.
std::filesystem::path part_path(const std::filesystem::path& folder, const std::string& study);

// Starts no row after the deadline or an interruption. Finished rows are saved even if it throws. Returns nothing if no
// row was measured.
std::optional<result> time_study(const harness::study& study, const row_indices& rows, const study_arguments& arguments,
                                 moment deadline);

// Set by a program whose studies were compiled without optimisation. It refuses to time them.
inline bool studies_are_unoptimised = false;

}  // namespace lockstep::detail
