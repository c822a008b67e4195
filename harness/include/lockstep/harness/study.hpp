// A question, and the rows whose timings answer it.
#pragma once

#include <lockstep/harness/description.hpp>
#include <lockstep/harness/trial.hpp>

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace lockstep::harness {

struct row {
  row_description description;
  std::function<trial(workspace&)> set_up;
  bool quick = true;  // whether --quick runs it
};

// When a process has sampled a row enough.
enum class stopping {
  time,       // after `seconds_per_row`, within the trial's limits on rounds
  precision,  // when each ratio's error is a quarter of the margin. Rows whose verdict is in doubt get more processes
  count,      // after `samples`
  entropy,    // when further samples tell nothing new, by NVBench's criterion
};

// The command line can override each of these.
struct sampling {
  std::vector<cache> caches{cache::nvbench};
  stopping stop = stopping::precision;
  std::optional<double> seconds_per_row;  // the limit in each process: 0.08 by default, and 5 when stopping by entropy
  int samples = 100;
  int processes = 5;
  int most_processes = 12;  // when stopping by precision
  int allocations = 1;      // how often a process sets a row up, each time in newly allocated memory
  bool audit = false;       // whether one more process counts each variant's allocations and synchronisations
  // For a study of the verdicts themselves: how often all of this is done, and how many processes then time each
  // variant by itself, for NVBench's rules.
  int repeats = 1;
  int runs_alone = 0;
};

struct study {
  study_description description;
  std::vector<row> rows;
  std::map<std::string, std::string> libraries;  // name and version of what is compared, for the provenance
  harness::sampling sampling{.caches = {cache::nvbench, cache::clean}, .stop = stopping::time, .processes = 3};
  // A benchmark has this: the row for any values of the axes, also those that it does not list.
  std::function<row(const std::vector<std::string>& values)> row_at;
};

// Adds a study to the program: `const study_registration registration{make_study};` at namespace scope.
// The function must work without a GPU; only the rows' set-ups may use one.
struct study_registration {
  explicit study_registration(study (*make)());
};

}  // namespace lockstep::harness

// The CMake target says where the report's Python package is, since a user's program may lie anywhere.
namespace lockstep::detail {

bool find_plots_in(const char* folder);
#ifdef LOCKSTEP_PLOTS_FOLDER
inline const bool plots_are_found = find_plots_in(LOCKSTEP_PLOTS_FOLDER);
#endif

}  // namespace lockstep::detail
