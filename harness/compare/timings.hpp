// Timings in one form, whichever program wrote them, and the matching of two sides' rows.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "results/listing.hpp"
#include "statistics/nvbench_rules.hpp"

namespace lockstep::detail {

struct timed_row {
  std::string benchmark;
  std::size_t device = 0;  // its place among the file's devices
  std::string gpu;
  axis_values axes;
  timed_on where = timed_on::gpu;
  std::vector<reading> runs;  // empty when the row has no time
  run_summary summary;        // of all its samples, in microseconds
  std::string no_time;        // why
  bool faulty = false;        // it failed, or its output was wrong
};

struct timings {
  std::vector<timed_row> rows;
  std::vector<std::string> notes;
};

// One spelling for each number, so that 2^10 matches 1024 and 1.000 matches 1.
std::string plain_value(const std::string& text);

// Adds another run of the same side.
void add_run(timings& side, timings more);

// Either may be null.
struct row_pair {
  const timed_row* reference = nullptr;
  const timed_row* compared = nullptr;

  [[nodiscard]] const timed_row& either() const { return reference != nullptr ? *reference : *compared; }
  [[nodiscard]] bool is_timed() const;
  [[nodiscard]] std::string why_not_timed() const;
};

// Every row of both, by benchmark, device and axes. Rows that repeat all three are matched in order.
std::vector<row_pair> match_rows(const timings& reference, const timings& compared);

// "A, B", or "an unnamed device".
std::string gpus_of(const timings& side);

}  // namespace lockstep::detail
