#include "cli/side_timing.hpp"

#include <fmt/core.h>

#include <stdexcept>

#include "storage/overwriting.hpp"
#include "storage/result_files.hpp"
#include "support/process.hpp"

namespace lockstep::detail {

void require_place_for_timings(const study_arguments& timing) {
  if (!timing.out.empty()) const write_lock probe(std::filesystem::path(timing.out) / "ab");
}

void inspect_in_a_process(const std::filesystem::path& folder, const ab::built_sides& built,
                          const std::string& filter) {
  ab::require_kept_apart(folder, built.libraries);
  std::vector<std::string> command{this_program(), "ab", "-", "--ref=worktree", "--cmp=worktree", "--sides", folder};
  if (!filter.empty()) command.push_back("--filter=" + filter);
  if (run_process(command) != 0) throw std::runtime_error("the sides could not be run");
}

side_timings time_sides(const std::filesystem::path& folder, std::span<const ab::side> sides,
                        const study_arguments& timing, const std::string& toolkit) {
  study_arguments in_folder = timing;
  in_folder.sides = folder;
  in_folder.out = folder / "results";
  side_timings timed;
  try {
    timed.results = measure_studies(in_folder);
  } catch (const std::runtime_error& error) {
    // The folder is temporary, so its rows would be lost with it.
    std::error_code has_no_folder;
    for (const std::filesystem::path& file : std::filesystem::directory_iterator(in_folder.out, has_no_folder)) {
      if (file.string().ends_with(".result.json")) timed.results.push_back(read_result(file));
    }
    if (timed.results.empty()) throw;
    timed.stopped_by = error.what();
  }
  if (timing.out.empty()) return timed;

  for (result kept : timed.results) {
    kept.measured_on.libraries = {{"Ref", sides[0].name}, {"Built with", toolkit}};
    if (sides.size() > 1) kept.measured_on.libraries["Cmp"] = sides[1].name;
    const std::filesystem::path file = result_path(timing.out, kept.study.name);
    const write_lock lock(file);
    write_keeping_earlier(file, kept);
  }
  return timed;
}

std::string note_on_stop(const side_timings& timed) {
  return fmt::format("The timing stopped early ({}). These are the rows measured until then.", timed.stopped_by);
}

}  // namespace lockstep::detail
