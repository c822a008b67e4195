// Two sides' timings, judged row by row.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "compare/timings.hpp"

namespace lockstep::detail {

enum class rule { lockstep, nvbench, nvbench_robust };

// The default margin in microseconds is meant for a GPU's timer. Times on the host get one only if `us` is given.
struct margin_options {
  double share = harness::margin{}.share;
  std::optional<double> us;
};

// lockstep's verdict for each pair; nothing where a side has no time.
std::vector<std::optional<row_verdict>> unpaired_verdicts(std::span<const row_pair> pairs,
                                                          const margin_options& margin);

// The geometric mean of the runs, of which there must be one.
double mean_us(const timed_row& row);

// Throws std::runtime_error when no row has a time on both sides.
listing compare(const timings& reference, const timings& compared, rule judge, const margin_options& margin);

}  // namespace lockstep::detail
