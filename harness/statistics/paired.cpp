#include "statistics/paired.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "statistics/medians.hpp"

namespace lockstep::detail {
namespace {

// A process counts as one run. If it set the row up several times, their estimates are averaged.
estimate mean_of(const std::vector<estimate>& set_ups) {
  const auto count = static_cast<double>(set_ups.size());
  estimate joined;
  for (const estimate& one : set_ups) {
    joined.value += one.value / count;
    joined.variance += one.variance / (count * count);
    joined.samples += one.samples;
  }
  return joined;
}

std::optional<evidence> evidence_of(const result& contents, const row_result& row, const harness::comparison& pair,
                                    flush mode, std::optional<std::size_t> repeat) {
  if (is_faulty(row, pair.baseline) || is_faulty(row, pair.contender)) return std::nullopt;
  std::map<std::size_t, std::vector<estimate>> by_run;
  std::vector<estimate> baselines;
  for (const measurement& taken : row.measurements) {
    if (repeat && contents.runs[taken.run].repeat != *repeat) continue;
    const auto* baseline = samples_of(taken, pair.baseline, mode);
    const auto* contender = samples_of(taken, pair.contender, mode);
    if (baseline == nullptr || contender == nullptr) continue;
    by_run[taken.run].push_back(estimate_ratios(*baseline, *contender));
    baselines.push_back(estimate_times(*baseline));
  }
  if (by_run.empty()) return std::nullopt;

  std::vector<estimate> runs;
  for (const auto& [process, set_ups] : by_run) runs.push_back(mean_of(set_ups));
  return paired_evidence(runs, std::exp(mean_of(baselines).value), contents.study.margin);
}

std::optional<evidence> evidence_of_time(const row_result& row, const std::string& variant, flush mode) {
  if (is_faulty(row, variant)) return std::nullopt;
  std::map<std::size_t, std::vector<estimate>> by_run;
  for (const measurement& taken : row.measurements) {
    if (const auto* ns = samples_of(taken, variant, mode)) by_run[taken.run].push_back(estimate_times(*ns));
  }
  if (by_run.empty()) return std::nullopt;

  std::vector<estimate> runs;
  for (const auto& [process, set_ups] : by_run) runs.push_back(mean_of(set_ups));
  // This reuses the rule for ratios, with a baseline of exactly one microsecond.
  evidence found = paired_evidence(runs, 1, {});
  found.assumed = std::pow(assumed_run_error(std::exp(found.change), timed_on::gpu), 2);
  return found;
}

}  // namespace

estimate trimmed_mean(std::vector<double> values) {
  std::ranges::sort(values);
  const std::size_t count = values.size();
  const std::size_t cut = count < 3 ? 0 : (count + 9) / 10;
  const auto kept = static_cast<double>(count - 2 * cut);
  const double mean = std::accumulate(values.begin() + cut, values.end() - cut, 0.0) / kept;

  // Yuen's variance of a trimmed mean, from the winsorised values.
  const double lowest = values[cut];
  const double highest = values[count - 1 - cut];
  for (double& value : values) value = std::clamp(value, lowest, highest);
  const double centre = std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(count);
  double squares = 0;
  for (const double value : values) squares += (value - centre) * (value - centre);
  return {.value = mean, .variance = kept > 1 ? squares / (kept * (kept - 1)) : 0, .samples = count};
}

estimate estimate_times(std::span<const std::int64_t> ns) {
  std::vector<double> logarithms;
  for (const std::int64_t time : ns) logarithms.push_back(std::log(static_cast<double>(time) / 1000));
  return trimmed_mean(std::move(logarithms));
}

estimate estimate_ratios(std::span<const std::int64_t> baseline_ns, std::span<const std::int64_t> contender_ns) {
  std::vector<double> logarithms;
  for (std::size_t round = 0; round < std::min(baseline_ns.size(), contender_ns.size()); ++round) {
    logarithms.push_back(std::log(static_cast<double>(contender_ns[round]) / static_cast<double>(baseline_ns[round])));
  }
  return trimmed_mean(std::move(logarithms));
}

const std::vector<std::int64_t>* samples_of(const measurement& taken, const std::string& variant, flush mode) {
  const auto samples = taken.variants.find(variant);
  if (samples == taken.variants.end()) return nullptr;
  const auto times = samples->second.ns.find(name_of(mode));
  return times == samples->second.ns.end() ? nullptr : &times->second;
}

std::vector<std::optional<row_verdict>> paired_verdicts(const result& contents, const harness::comparison& pair,
                                                        flush mode, std::optional<std::size_t> repeat) {
  std::vector<std::optional<evidence>> rows;
  for (const row_result& row : contents.rows) rows.push_back(evidence_of(contents, row, pair, mode, repeat));
  return judge_some_rows(rows);
}

std::vector<std::optional<time_interval>> time_intervals(const result& contents, const std::string& variant,
                                                         flush mode) {
  std::vector<std::optional<evidence>> rows;
  for (const row_result& row : contents.rows) rows.push_back(evidence_of_time(row, variant, mode));
  std::vector<std::optional<time_interval>> intervals;
  for (const std::optional<row_verdict>& given : judge_some_rows(rows)) {
    intervals.push_back(given ? std::optional(time_interval{given->ratio, given->low, given->high}) : std::nullopt);
  }
  return intervals;
}

}  // namespace lockstep::detail
