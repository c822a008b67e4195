#include "statistics/medians.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace lockstep::detail {
namespace {

double microseconds(std::int64_t nanoseconds) { return static_cast<double>(nanoseconds) / 1000; }

// The variant's first entry with this outcome.
const variant_samples* find_outcome(const row_result& row, const std::string& variant, outcome wanted) {
  for (const measurement& taken : row.measurements) {
    const auto found = taken.variants.find(variant);
    if (found != taken.variants.end() && found->second.result == wanted) return &found->second;
  }
  return nullptr;
}

std::map<std::size_t, double> medians_by_run(const row_result& row, const std::string& variant, flush mode) {
  if (is_faulty(row, variant)) return {};
  std::map<std::size_t, std::vector<double>> pooled;
  for (const measurement& taken : row.measurements) {
    const auto samples = taken.variants.find(variant);
    if (samples == taken.variants.end() || !samples->second.ns.contains(name_of(mode))) continue;
    for (const std::int64_t time : samples->second.ns.at(name_of(mode)))
      pooled[taken.run].push_back(microseconds(time));
  }
  std::map<std::size_t, double> medians;
  for (auto& [process, times] : pooled) {
    if (const auto middle = median(std::move(times))) medians[process] = *middle;
  }
  return medians;
}

template <class Range, class Figure>
std::optional<double> median_of(const Range& items, Figure figure) {
  std::vector<double> values(items.size());
  std::ranges::transform(items, values.begin(), figure);
  return median(std::move(values));
}

}  // namespace

std::optional<double> median(std::vector<double> values) {
  if (values.empty()) return std::nullopt;
  std::ranges::sort(values);
  return std::midpoint(values[(values.size() - 1) / 2], values[values.size() / 2]);
}

std::optional<double> geometric_mean(std::span<const double> values) {
  if (values.empty()) return std::nullopt;
  double logarithms = 0;
  for (const double value : values) logarithms += std::log(value);
  return std::exp(logarithms / static_cast<double>(values.size()));
}

bool is_faulty(const row_result& row, const std::string& variant) {
  return find_outcome(row, variant, outcome::wrong) != nullptr ||
         find_outcome(row, variant, outcome::failed) != nullptr;
}

std::string why_no_time(const row_result& row, const std::string& variant) {
  if (const auto* wrong = find_outcome(row, variant, outcome::wrong)) return "wrong: " + wrong->reason;
  if (const auto* failed = find_outcome(row, variant, outcome::failed)) return "failed: " + failed->reason;
  if (find_outcome(row, variant, outcome::timed) != nullptr) return "";
  if (const auto* absent = find_outcome(row, variant, outcome::unavailable)) return "unavailable: " + absent->reason;
  for (const measurement& taken : row.measurements) {
    if (!taken.skipped.empty()) return "skipped: " + taken.skipped;
  }
  return "not run";
}

std::optional<double> median_us(const row_result& row, const std::string& variant, flush mode) {
  return median_of(medians_by_run(row, variant, mode), [](const auto& entry) { return entry.second; });
}

std::optional<double> host_us(const row_result& row, const std::string& variant) {
  if (is_faulty(row, variant)) return std::nullopt;
  std::vector<double> times;
  for (const measurement& taken : row.measurements) {
    const auto samples = taken.variants.find(variant);
    if (samples != taken.variants.end() && samples->second.result == outcome::timed) {
      times.push_back(microseconds(samples->second.host_ns));
    }
  }
  return median(std::move(times));
}

std::int64_t scratch_bytes(const row_result& row, const std::string& variant) {
  std::int64_t most = 0;
  for (const measurement& taken : row.measurements) {
    if (taken.variants.contains(variant)) most = std::max(most, taken.variants.at(variant).scratch_bytes);
  }
  return most;
}

std::int64_t clock_drops(const row_result& row) {
  std::uint64_t drops = 0;
  for (const measurement& taken : row.measurements) drops += taken.clock_drops;
  return static_cast<std::int64_t>(drops);
}

std::vector<time_pair> paired_medians(const row_result& row, const std::string& baseline, const std::string& contender,
                                      flush mode) {
  const auto contenders = medians_by_run(row, contender, mode);
  std::vector<time_pair> pairs;
  for (const auto& [process, time] : medians_by_run(row, baseline, mode)) {
    if (contenders.contains(process)) pairs.push_back({time, contenders.at(process)});
  }
  return pairs;
}

std::optional<double> median_ratio(std::span<const time_pair> pairs) {
  return median_of(pairs, [](const time_pair& pair) { return pair.baseline_us / pair.contender_us; });
}

std::optional<double> median_extra_us(std::span<const time_pair> pairs) {
  return median_of(pairs, [](const time_pair& pair) { return pair.contender_us - pair.baseline_us; });
}

}  // namespace lockstep::detail
