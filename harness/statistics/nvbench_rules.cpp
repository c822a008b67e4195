#include "statistics/nvbench_rules.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <map>
#include <numeric>

namespace lockstep::detail {
namespace {

quartiles quartiles_of(std::vector<double> values) {
  std::ranges::sort(values);
  const auto at = [&](std::size_t quarters) { return values[(quarters * (values.size() - 1) + 2) / 4]; };
  return {at(0), at(1), at(2), at(3)};
}

// The range of times that the robust rule assigns to a run.
struct extent {
  double low = 0;
  double centre = 0;
  double high = 0;
  double dispersion = 0;

  extent operator*(double factor) const { return {low * factor, centre * factor, high * factor, dispersion}; }
};

extent extent_of(const quartiles& of) { return {of.least, of.median, of.third, (of.third - of.first) / of.median}; }

std::optional<extent> by_quartiles(const run_summary& run) {
  if (run.spread) return extent_of(*run.spread);
  return run.samples.empty() ? std::nullopt : std::optional(extent_of(quartiles_of(run.samples)));
}

std::optional<extent> by_mean(const run_summary& run) {
  if (!run.noise || !std::isfinite(*run.noise)) return std::nullopt;
  const double low = run.mean * std::max(1 - *run.noise, 0.001);
  const double high = run.mean * (1 + *run.noise);
  return extent{std::max(low, run.least.value_or(low)), run.mean, std::min(high, run.most.value_or(high)), *run.noise};
}

std::vector<double> cycles_of(const run_summary& run) {
  std::vector<double> cycles(run.clocks.size());
  std::ranges::transform(run.samples, run.clocks, cycles.begin(), std::multiplies{});
  return cycles;
}

double excess(double one, double other) { return (one - other) / std::min(one, other); }

verdict gap_between(const extent& reference, const extent& compared) {
  if (excess(compared.low, reference.high) >= robust_tolerance) return verdict::slow;
  return excess(reference.low, compared.high) >= robust_tolerance ? verdict::fast : verdict::unsure;
}

// The functions below return why the rule gives no verdict, or null if it gives one.

const char* unlike(const extent& one, const extent& other) {
  if (std::abs(excess(one.centre, other.centre)) > robust_tolerance) return "the centres are not close";
  const double shared = std::min(one.high, other.high) - std::max(one.low, other.low);
  return shared >= std::min(one.high - one.low, other.high - other.low) / 2 ? nullptr : "the ranges overlap too little";
}

using value_counts = std::map<double, std::size_t>;

value_counts count_logarithms(const std::vector<double>& values) {
  value_counts counts;
  for (const double value : values) ++counts[std::log(value)];
  return counts;
}

// Whether nearly all samples, and most distinct values, have a neighbour in the other run.
bool is_covered(const value_counts& own, std::size_t samples, const value_counts& other) {
  const double reach = std::log1p(robust_tolerance);
  const std::size_t rare_below = std::max<std::size_t>(2, (samples + 999) / 1000);
  std::size_t rare_samples = 0;
  for (const auto& [value, count] : own) rare_samples += count < rare_below ? count : 0;
  const bool omits_rare = 100 * rare_samples <= samples;

  std::size_t samples_near = 0;
  std::size_t values = 0;
  std::size_t values_near = 0;
  for (const auto& [value, count] : own) {
    const auto neighbour = other.lower_bound(value - reach);
    const bool near = neighbour != other.end() && neighbour->first <= value + reach;
    samples_near += near ? count : 0;
    if (omits_rare && count < rare_below) continue;
    ++values;
    values_near += near ? 1 : 0;
  }
  return 100 * samples_near >= 97 * samples && 100 * values_near >= 80 * values;
}

bool cover_each_other(const std::vector<double>& one, const std::vector<double>& other) {
  const value_counts first = count_logarithms(one);
  const value_counts second = count_logarithms(other);
  return is_covered(first, one.size(), second) && is_covered(second, other.size(), first);
}

const char* obstacle_to_same(const run_summary& reference, const run_summary& compared, const extent& one,
                             const extent& other) {
  if (const char* obstacle = unlike(one, other)) return obstacle;
  if (reference.samples.empty() || compared.samples.empty()) {
    if (std::max(one.dispersion, other.dispersion) > 0.02) return "the noise is too high";
  } else if (!cover_each_other(reference.samples, compared.samples)) {
    return "the samples fall in different places";
  } else if (!reference.clocks.empty() && !compared.clocks.empty()) {
    return cover_each_other(cycles_of(reference), cycles_of(compared)) ? nullptr
                                                                       : "the cycles fall in different places";
  }
  const bool differs = reference.clock && compared.clock && unlike(one * *reference.clock, other * *compared.clock);
  return differs ? "the cycles differ" : nullptr;
}

const char* obstacle_to_gap(const run_summary& reference, const run_summary& compared, const extent& one,
                            const extent& other) {
  verdict in_cycles = verdict::unsure;
  if (!reference.clocks.empty() && !compared.clocks.empty()) {
    in_cycles =
        gap_between(extent_of(quartiles_of(cycles_of(reference))), extent_of(quartiles_of(cycles_of(compared))));
  } else if (reference.clock && compared.clock) {
    in_cycles = gap_between(one * *reference.clock, other * *compared.clock);
  } else {
    return "there is a gap, but no clock rate to confirm it";
  }
  return in_cycles == gap_between(one, other) ? nullptr : "the cycles do not confirm the gap";
}

}  // namespace

run_summary summarise_samples(std::vector<double> samples) {
  const auto count = static_cast<double>(samples.size());
  const double mean = std::accumulate(samples.begin(), samples.end(), 0.0) / count;
  double squares = 0;
  for (const double sample : samples) squares += (sample - mean) * (sample - mean);
  return {.mean = mean,
          .noise = count < 5 ? std::numeric_limits<double>::infinity() : std::sqrt(squares / (count - 1)) / mean,
          .count = samples.size(),
          .samples = std::move(samples)};
}

nvbench_verdict nvbench_rule(const run_summary& reference, const run_summary& compared) {
  nvbench_verdict given{.reference = reference.mean, .compared = compared.mean};
  const double noise = reference.noise && compared.noise ? std::min(*reference.noise, *compared.noise) : 0;
  const double change = (compared.mean - reference.mean) / reference.mean;
  if (std::isinf(noise)) {
    // NVBench's script says SAME here, whatever the change.
    given.why = "????: the noise is infinite, as it is for fewer than 5 samples";
  } else if (noise > 0) {
    given.said = std::abs(change) <= noise ? verdict::same : change < 0 ? verdict::fast : verdict::slow;
  } else {
    given.why = "????: the noise is zero or unknown";
  }
  return given;
}

nvbench_verdict nvbench_robust_rule(const run_summary& reference, const run_summary& compared) {
  std::optional<extent> one = by_quartiles(reference);
  std::optional<extent> other = by_quartiles(compared);
  if (!one || !other) {
    one = by_mean(reference);
    other = by_mean(compared);
  }
  if (!one || !other) return {verdict::unsure, "AMBG: the noise is unknown", reference.mean, compared.mean};

  const verdict gap = gap_between(*one, *other);
  const char* obstacle =
      (gap == verdict::unsure ? obstacle_to_same : obstacle_to_gap)(reference, compared, *one, *other);
  if (obstacle != nullptr) return {verdict::unsure, std::string("AMBG: ") + obstacle, one->centre, other->centre};
  return {gap == verdict::unsure ? verdict::same : gap, "", one->centre, other->centre};
}

}  // namespace lockstep::detail
