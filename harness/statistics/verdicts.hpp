// An interval and a verdict for each row, from its runs. docs/verdicts.md states the rule. The unit of replication is
// the run, which is one process. The variance within a run only sets a lower bound on the error.
#pragma once

#include <lockstep/harness/description.hpp>

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace lockstep::detail {

using harness::verdict;

// One run's estimate of the logarithm of a time or a ratio, and its variance according to that run's samples.
struct estimate {
  double value = 0;
  double variance = 0;
  std::size_t samples = 0;
};

// The statistics of one row. Variances are those of one run's logarithm.
struct evidence {
  double change = 0;     // the logarithm of the contender's time over the baseline's
  double margin = 0;     // as a share of the baseline's time
  double between = 0;    // the variance seen between runs
  double degrees = 0;    // of freedom of `between`; 0 when a side has a single run
  double within = 0;     // the variance that the runs' own samples explain
  double assumed = 0;    // used in place of `between` when there are no repeats
  double weight = 0;     // the variance of `change`, over that of one run
  std::size_t runs = 0;  // of the side that has fewer
  std::size_t samples_per_run = 0;
  bool paired = false;
};

enum class timed_on { gpu, host };

// The deviation of a time from run to run, as a share, when nothing was repeated to measure it.
double assumed_run_error(double us, timed_on where);

double margin_share(const harness::margin& margin, double baseline_us);

// From estimates of the contender's time over the baseline's, or of each side's microseconds. No list may be empty.
evidence paired_evidence(std::span<const estimate> ratios, double baseline_us, const harness::margin& margin);
evidence unpaired_evidence(std::span<const estimate> baseline, std::span<const estimate> contender,
                           const harness::margin& margin, timed_on where);

struct row_verdict {
  verdict said = verdict::unsure;
  // The contender's time over the baseline's, and its 95% interval.
  double ratio = 1;
  double low = 1;
  double high = 1;
  std::string why;             // for UNSURE: the cause, and what would settle it
  std::size_t more_runs = 0;   // for UNSURE; 0 when no practical number would do
  bool is_conclusive = false;  // clear enough to stop repeating the row
};

// The rows are judged together: their variances are pooled, and the verdicts are corrected for multiple comparisons.
std::vector<row_verdict> judge_rows(std::span<const evidence> rows);

// The same, where some rows have no evidence and so get no verdict.
std::vector<std::optional<row_verdict>> judge_some_rows(std::span<const std::optional<evidence>> rows);

}  // namespace lockstep::detail
