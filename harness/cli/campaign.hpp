// All the processes that measure one study. The command itself never touches the GPU: it starts them one after
// another, and adds what each has written to the study's result.
#pragma once

#include <chrono>
#include <optional>

#include "cli/commands.hpp"
#include "timing/schedule.hpp"

namespace lockstep::detail {

using moment = std::chrono::time_point<std::chrono::steady_clock, std::chrono::duration<double>>;

// Where a process leaves its rows.
std::filesystem::path part_path(const std::filesystem::path& folder, const std::string& study);

// Starts no row after the deadline or an interruption. What is finished is on disk however it ends.
// Returns nothing when the result would be empty.
std::optional<result> run_campaign(const harness::study& study, const row_indices& rows,
                                   const study_arguments& arguments, moment deadline);

// Set by a program whose studies were compiled without optimisation. It refuses to time them.
inline bool studies_are_unoptimised = false;

}  // namespace lockstep::detail
