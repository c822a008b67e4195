// Running the sides that `ab` and `reproduce` have built.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "ab/sides.hpp"
#include "cli/commands.hpp"

namespace lockstep::detail {

// Throws now, and not after the timing, if --out names a folder that cannot be written.
void require_place_for_timings(const study_arguments& timing);

// Compares two sides' outputs in a process of its own. ab::read_inspections then has what it found.
void inspect_in_a_process(const std::filesystem::path& folder, const ab::built_sides& built, const std::string& filter);

struct side_timings {
  std::vector<result> results;
  std::string stopped_by;  // an interruption or an error, after which the results hold the rows measured until then
};

// Keeps the results in --out, if that was given. Throws if it stops before any row is measured.
side_timings time_sides(const std::filesystem::path& folder, std::span<const ab::side> sides,
                        const study_arguments& timing, const std::string& toolkit);

// For the top of the output.
std::string note_on_stop(const side_timings& timed);

}  // namespace lockstep::detail
