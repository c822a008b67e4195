// The verdicts of NVBench's two comparison scripts, with their default thresholds.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "statistics/verdicts.hpp"

namespace lockstep::detail {

struct quartiles {
  double least = 0;
  double first = 0;
  double median = 0;
  double third = 0;
};

// One run of one row, as NVBench sums it up. All times are in one unit.
struct run_summary {
  double mean = 0;
  std::optional<double> noise;  // the samples' deviation over their mean; infinite below 5 samples
  std::size_t count = 0;
  std::optional<double> least;
  std::optional<double> most;
  std::optional<quartiles> spread;
  std::optional<double> clock;  // the mean rate
  std::vector<double> samples;  // may be empty
  std::vector<double> clocks;   // one for each sample, or none
};

// Needs a sample.
run_summary summarise_samples(std::vector<double> samples);

// NVBench's "????" and "AMBG" are UNSURE, and `why` starts with its word.
struct nvbench_verdict {
  verdict said = verdict::unsure;
  std::string why;
  double reference = 0;  // the times that the rule compared
  double compared = 0;
};

nvbench_verdict nvbench_rule(const run_summary& reference, const run_summary& compared);
nvbench_verdict nvbench_robust_rule(const run_summary& reference, const run_summary& compared);

// The robust rule's least gap between two ranges, and its most distance between centres and between neighbours.
inline constexpr double robust_tolerance = 0.005;

}  // namespace lockstep::detail
