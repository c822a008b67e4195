// From the runs of many rows to an interval and a verdict for each. docs/verdicts.md states the rule.
// The unit is the run, a process of its own. What varies within a run is only ever a lower bound on the error.
#pragma once

#include <lockstep/harness/description.hpp>

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace lockstep::detail {

using harness::verdict;

// What one run says: the logarithm of a time or of a ratio, and that figure's variance as the run's own samples show
// it.
struct reading {
  double value = 0;
  double variance = 0;
  std::size_t samples = 0;
};

// All that is known about one row. Variances are of one run's logarithm.
struct evidence {
  double change = 0;     // the logarithm of the contender's time over the baseline's
  double margin = 0;     // as a share of the baseline's time
  double between = 0;    // the variance seen between runs
  double degrees = 0;    // of freedom of `between`; 0 when a side has a single run
  double within = 0;     // the variance that the runs' own samples explain
  double assumed = 0;    // what stands in for `between` when there are no repeats
  double weight = 0;     // the variance of `change`, over that of one run
  std::size_t runs = 0;  // of the side that has fewer
  std::size_t samples_per_run = 0;
  bool paired = false;
};

enum class timed_on { gpu, host };

// The deviation of a time from run to run, as a share, when nothing was repeated to measure it.
double assumed_run_error(double us, timed_on where);

double margin_share(const harness::margin& margin, double baseline_us);

// Readings of the contender's time over the baseline's, or of each side's microseconds. None of the lists is empty.
evidence paired_evidence(std::span<const reading> ratios, double baseline_us, const harness::margin& margin);
evidence unpaired_evidence(std::span<const reading> baseline, std::span<const reading> contender,
                           const harness::margin& margin, timed_on where);

struct ruling {
  verdict said = verdict::unsure;
  // The contender's time over the baseline's, and its 95% interval.
  double ratio = 1;
  double low = 1;
  double high = 1;
  std::string why;            // for UNSURE: the cause, and what would settle it
  std::size_t more_runs = 0;  // for UNSURE; 0 when no practical number would do
  bool beyond_doubt = false;  // so clear that it is safe to stop repeating the row
};

// The rows are one family: they lend each other their error, and their verdicts are corrected for their number.
std::vector<ruling> rule_on(std::span<const evidence> rows);

// The same, where some rows have no evidence and get no ruling.
std::vector<std::optional<ruling>> rule_on_some(std::span<const std::optional<evidence>> rows);

}  // namespace lockstep::detail
