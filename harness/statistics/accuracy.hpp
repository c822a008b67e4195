// How often each rule gives each verdict, in a result whose procedure was repeated, and what that cost.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "model/result.hpp"
#include "statistics/targets.hpp"
#include "statistics/verdicts.hpp"

namespace lockstep::detail {

using verdict_counts = std::map<verdict, std::size_t>;

// Ours gives a verdict for each row and repeat. NVBench's give one for each row and each pairing of a process that
// timed the baseline alone with one that timed the contender alone.
struct verdicts_by_rule {
  verdict_counts ours;
  verdict_counts nvbench;
  verdict_counts robust;
};

verdicts_by_rule count_verdicts(const result& contents, const harness::comparison& pair);

struct share {
  std::size_t count = 0;
  std::size_t of = 0;

  [[nodiscard]] double value() const { return static_cast<double>(count) / static_cast<double>(of); }
};

share share_of(const verdict_counts& counts, const std::vector<verdict>& counted);
target_status target_status_of(const verdict_counts& counts, const harness::verdict_target& target);

// The wall-clock time of the processes, including their start-up: for one repeat of a row, and for one run of a row's
// variant alone.
std::optional<double> seconds_per_row(const result& contents);
std::optional<double> seconds_per_row_alone(const result& contents);

}  // namespace lockstep::detail
