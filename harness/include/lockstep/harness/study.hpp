// A question, and the rows whose timings answer it.
#pragma once

#include <lockstep/harness/description.hpp>
#include <lockstep/harness/sass.hpp>
#include <lockstep/harness/trial.hpp>
#include <lockstep/harness/variants.hpp>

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
  // For a study of the verdicts themselves: how often the whole measurement is repeated, and how many further processes
  // time each variant alone, as NVBench would.
  int repeats = 1;
  int runs_alone = 0;
};

struct study {
  study_description description;
  std::vector<row> rows;
  std::map<std::string, std::string> libraries;  // name and version of what is compared, for the provenance
  harness::sampling sampling{.caches = {cache::nvbench, cache::clean}, .stop = stopping::time, .processes = 3};
  // A benchmark has this. It makes the row for any values of the axes, listed or not.
  std::function<row(const std::vector<std::string>& values)> row_at;
  // A SASS study has this. It runs before any timing, and needs no GPU. Such a study may have no variants.
  std::function<sass::findings(const sass::request&)> read_sass;
};

// Throws std::invalid_argument, naming the study, for an amount that is negative or too large.
row_description describe_row(const std::string& study_name, const std::vector<std::string>& values, const work& stated);

// A study that names each variant once, and states each row's work. Return it as a `study`.
// A Problem is your own copyable description of a row. The set-up completes it, and the variants are given it.
template <class Problem>
struct study_of {
  struct row {
    std::vector<std::string> values;  // one for each axis
    harness::work work;
    Problem problem;
    bool quick = true;                           // whether --quick runs it
    std::map<std::string, double> published_us;  // what others measured, by variant
  };

  study_description description;  // leave out its variants
  variant_list<Problem> variants;
  std::function<trial(workspace&, Problem&)> set_up;  // returns a trial without variants
  std::vector<row> rows;
  std::map<std::string, std::string> libraries;
  harness::sampling sampling = study{}.sampling;
  std::function<sass::findings(const sass::request&)> read_sass;

  operator study() const {
    study made{.description = description, .libraries = libraries, .sampling = sampling, .read_sass = read_sass};
    made.description.variants = variants.names();
    made.description.shows_rates = made.description.states_work = true;
    for (const row& given : rows) {
      const auto set_up_row = [prepare = set_up, list = variants, blank = given.problem](workspace& memory) {
        Problem problem = blank;
        trial prepared = prepare(memory, problem);
        prepared.variants = list.make(memory, problem);
        return prepared;
      };
      made.rows.push_back({describe_row(description.name, given.values, given.work), set_up_row, given.quick});
      made.rows.back().description.published_us = given.published_us;
    }
    return made;
  }
};

// Adds a study to the program: `const study_registration registration{make_study};` at namespace scope.
// The function must work without a GPU; only the rows' set-ups may use one.
struct study_registration {
  explicit study_registration(study (*make)());
};

}  // namespace lockstep::harness

// The CMake target says where the report's Python package is, since a user's program may be anywhere.
namespace lockstep::detail {

bool find_plots_in(const char* folder);
#ifdef LOCKSTEP_PLOTS_FOLDER
inline const bool plots_are_found = find_plots_in(LOCKSTEP_PLOTS_FOLDER);
#endif

}  // namespace lockstep::detail
