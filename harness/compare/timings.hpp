// Timings in one form, whichever program wrote them, and the matching of two sides' rows.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "compare/names.hpp"
#include "statistics/nvbench_rules.hpp"

namespace lockstep::detail {

// What one launch does, from which a time becomes a rate. 0 where the file does not say.
struct row_work {
  double items = 0;
  double bytes = 0;
  double peak_bytes_per_second = 0;
  double flops = 0;
};

struct timed_row {
  std::string benchmark;
  std::string device;  // its number in the file
  std::string gpu;
  axis_values axes;
  timed_on where = timed_on::gpu;
  std::vector<estimate> runs;  // empty when the row has no time
  run_summary summary;         // of all its samples, in microseconds
  std::string no_time;         // why
  bool faulty = false;         // it failed, or its output was wrong
  bool skipped = false;        // it was left out on purpose
  row_work work;
};

enum class written_by { lockstep, nvbench, google };

struct timings {
  written_by program = written_by::lockstep;
  std::vector<timed_row> rows;
  std::vector<std::string> notes;
  std::set<std::string> processes;  // of a lockstep file, each by what identifies it
};

// Adds another run of the same side. Throws std::invalid_argument when its rows cannot be told apart.
void add_run(timings& side, timings more);

// Gives both sides the same names, by --map and --where and, between two programs, by the usual names of the axes.
// Throws std::runtime_error for a --where that selects nothing, and for a --map that merges two rows.
void align_names(timings& reference, timings& compared, const matching& names);

// Either may be null.
struct row_pair {
  const timed_row* reference = nullptr;
  const timed_row* compared = nullptr;
  // Why a row has no partner although both sides seem to have run it. Empty if it has one, or if they do not.
  std::string unpaired;
  bool is_ambiguous = false;  // whether that is because its name does not tell it from others

  [[nodiscard]] const timed_row& either() const { return reference != nullptr ? *reference : *compared; }
  [[nodiscard]] bool is_timed() const;
  [[nodiscard]] std::string why_not_timed() const;
};

// Every row of both, by benchmark, device and axes. Rows that repeat all three are matched in order, if both sides
// have as many.
std::vector<row_pair> match_rows(const timings& reference, const timings& compared);

// "A, B", or "an unnamed device".
std::string gpus_of(const timings& side);

}  // namespace lockstep::detail
