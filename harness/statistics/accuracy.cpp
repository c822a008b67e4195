#include "statistics/accuracy.hpp"

#include <algorithm>
#include <set>

#include "statistics/nvbench_rules.hpp"
#include "statistics/paired.hpp"

namespace lockstep::detail {
namespace {

std::vector<run_summary> runs_alone(const row_result& row, const std::string& variant, flush mode) {
  std::vector<run_summary> runs;
  for (const measurement& taken : row.alone) {
    if (const auto* ns = samples_of(taken, variant, mode)) {
      run_summary& added = runs.emplace_back(summarise_samples({ns->begin(), ns->end()}));
      if (taken.clock_mhz > 0) added.clock = static_cast<double>(taken.clock_mhz);
    }
  }
  return runs;
}

// The processes' total time over the number of times that a row was measured. Processes with the same unit(process)
// count as one time.
std::optional<double> mean_cost(const result& contents, std::vector<measurement> row_result::* list, auto unit) {
  std::set<std::size_t> processes;
  std::size_t units = 0;
  for (const row_result& row : contents.rows) {
    std::set<std::size_t> of_row;
    for (const measurement& taken : row.*list) {
      processes.insert(taken.run);
      if (taken.skipped.empty()) of_row.insert(unit(taken.run));
    }
    units += of_row.size();
  }
  double seconds = 0;
  for (const std::size_t process : processes) seconds += contents.runs[process].seconds;
  return units > 0 && seconds > 0 ? std::optional(seconds / static_cast<double>(units)) : std::nullopt;
}

}  // namespace

verdicts_by_rule count_verdicts(const result& contents, const harness::comparison& pair) {
  const flush mode = main_flush(contents);
  std::set<std::size_t> repeats;
  for (const run& process : contents.runs) repeats.insert(process.repeat);

  verdicts_by_rule counts;
  for (const std::size_t repeat : repeats) {
    const std::vector<std::optional<row_verdict>> row_verdicts = paired_verdicts(contents, pair, mode, repeat);
    for (std::size_t row = 0; row < row_verdicts.size(); ++row) {
      if (row_verdicts[row] && runs_of(contents, contents.rows[row], repeat) >= processes_for_a_verdict)
        ++counts.ours[row_verdicts[row]->said];
    }
  }
  for (const row_result& row : contents.rows) {
    const std::vector<run_summary> contenders = runs_alone(row, pair.contender, mode);
    for (const run_summary& baseline : runs_alone(row, pair.baseline, mode)) {
      for (const run_summary& contender : contenders) {
        ++counts.nvbench[nvbench_rule(baseline, contender).said];
        ++counts.robust[nvbench_robust_rule(baseline, contender).said];
      }
    }
  }
  return counts;
}

share share_of(const verdict_counts& counts, const std::vector<verdict>& counted) {
  share found;
  for (const auto& [said, count] : counts) {
    found.of += count;
    if (std::ranges::count(counted, said) > 0) found.count += count;
  }
  return found;
}

target_status target_status_of(const verdict_counts& counts, const harness::verdict_target& target) {
  const share found = share_of(counts, target.counted);
  if (found.of == 0 || found.of < static_cast<std::size_t>(target.verdicts)) return target_status::incomplete;
  return found.value() >= target.least && found.value() <= target.most ? target_status::met : target_status::missed;
}

std::optional<double> seconds_per_row(const result& contents) {
  return mean_cost(contents, &row_result::measurements,
                   [&](std::size_t process) { return contents.runs[process].repeat; });
}

std::optional<double> seconds_per_row_alone(const result& contents) {
  return mean_cost(contents, &row_result::alone, [](std::size_t process) { return process; });
}

}  // namespace lockstep::detail
