#include "statistics/verdicts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "statistics/distributions.hpp"
#include "support/strings.hpp"

namespace lockstep::detail {
namespace {

constexpr double tail = 0.025;         // on each side of an interval
constexpr double exactly_known = 1e4;  // degrees of freedom that make Student's t the normal distribution
constexpr double least_variance = 1e-12;
constexpr std::size_t usual_repeats = 3;
constexpr std::size_t most_practical_runs = 1000;

double square(double value) { return value * value; }

struct moments {
  double mean = 0;
  double squares = 0;  // about the mean
  double within = 0;
  double count = 0;
  std::size_t samples = 0;  // in a run
};

moments moments_of(std::span<const estimate> runs) {
  moments found{.count = static_cast<double>(runs.size())};
  for (const estimate& run : runs) {
    found.mean += run.value / found.count;
    found.within += run.variance / found.count;
    found.samples += run.samples;
  }
  found.samples /= runs.size();
  for (const estimate& run : runs) found.squares += square(run.value - found.mean);
  return found;
}

// A row's variance is assumed to be proportional to this, so that rows of 4 us and of 4 ms can be pooled.
double scale_of(const evidence& row) { return row.within + row.assumed / 100; }

// Three runs estimate a row's variance poorly, so it is shrunk towards a prior that is fitted to all the rows, by the
// method of moments in Smyth, "Linear models and empirical Bayes methods" (2004). The more the rows' variances differ,
// the fewer degrees of freedom the prior gets.
struct variance_prior {
  double variance = 0;  // in units of a row's scale
  double degrees = 0;   // of freedom of the prior
};

variance_prior fit_variance_prior(std::span<const evidence> rows) {
  constexpr std::size_t least_rows = 8;
  constexpr double most_degrees = 6;  // so that the prior cannot hide a row that is noisier than the rest

  std::vector<estimate> logarithms;
  for (const evidence& row : rows) {
    if (row.degrees == 0) continue;
    const double relative = std::max(row.between / scale_of(row), 1e-3);
    logarithms.push_back({std::log(relative) - log_variance_bias(row.degrees), log_variance_scatter(row.degrees)});
  }
  if (logarithms.size() < least_rows) return {};

  const moments found = moments_of(logarithms);
  const double unexplained = found.squares / (found.count - 1) - found.within;
  double degrees = std::min(most_degrees, std::floor(found.count / 4));
  while (degrees > 0 && log_variance_scatter(degrees) < unexplained) degrees -= 0.5;
  if (degrees == 0) return {};
  return {std::exp(found.mean + log_variance_bias(degrees)), degrees};
}

struct test {
  double error = 0;  // of the change
  double degrees = 0;
  double distance = 0;  // from the nearer edge of the margin
  verdict claim = verdict::unsure;
  double p_value = 1;  // the p-value of the claim, against the nearer edge of the margin
};

test test_row(const evidence& row, const variance_prior& common) {
  test made{.degrees = row.degrees > 0 ? row.degrees + common.degrees : exactly_known};
  const double prior = common.degrees * common.variance * scale_of(row);
  const double variance = row.degrees > 0 ? std::max((prior + row.degrees * row.between) / made.degrees, row.within)
                                          : std::max(row.assumed + row.within, row.between);
  made.error = std::sqrt(std::max(variance, least_variance) * row.weight);

  const double above = row.change - std::log1p(row.margin);
  const double below = row.margin < 1 ? std::log1p(-row.margin) - row.change : -std::numeric_limits<double>::infinity();
  made.distance = std::abs(std::max(above, below));
  made.claim = above > 0 ? verdict::slow : below > 0 ? verdict::fast : verdict::same;
  // With a single run the error is only assumed. That is enough for FAST or SLOW on a large change, but never for SAME.
  if (row.degrees > 0 || made.claim != verdict::same) made.p_value = t_tail(made.distance / made.error, made.degrees);
  return made;
}

// The p-values of the rows that claim SAME, or of those that claim a change, in ascending order. The other rows count
// as 1.
std::vector<double> sorted_p_values(std::span<const test> tests, bool of_same) {
  std::vector<double> p_values;
  for (const test& made : tests) p_values.push_back((made.claim == verdict::same) == of_same ? made.p_value : 1);
  std::ranges::sort(p_values);
  return p_values;
}

// Holm's correction: the probability of any false FAST or SLOW stays below `tail`.
double threshold_for_change(std::span<const test> tests) {
  const std::vector<double> p_values = sorted_p_values(tests, false);
  std::size_t passed = 0;
  while (passed + 1 < p_values.size() && p_values[passed] <= tail / static_cast<double>(p_values.size() - passed))
    ++passed;
  return tail / static_cast<double>(p_values.size() - passed);
}

// The Benjamini-Hochberg correction: the expected share of SAME verdicts that are false stays below `tail`.
double threshold_for_same(std::span<const test> tests) {
  const std::vector<double> p_values = sorted_p_values(tests, true);
  const auto at = [&](std::size_t rank) {
    return tail * static_cast<double>(rank) / static_cast<double>(p_values.size());
  };
  std::size_t passed = p_values.size();
  while (passed > 1 && p_values[passed - 1] > at(passed)) --passed;
  return at(passed);
}

// How many more runs would give a verdict, if the change and the variance stayed as they are. 0 if no practical number
// would.
std::size_t runs_to_settle(const evidence& row, const test& made, double threshold) {
  for (std::size_t more = 1; more <= most_practical_runs; more += 1 + more / 10) {
    const double growth = static_cast<double>(row.runs + more) / static_cast<double>(row.runs);
    const double degrees = made.degrees + static_cast<double>(more);
    if (t_tail(made.distance / made.error * std::sqrt(growth), degrees) <= threshold) return more;
  }
  return 0;
}

void explain(const evidence& row, const test& made, double threshold, std::size_t rows, row_verdict& given) {
  given.more_runs = row.degrees > 0 ? runs_to_settle(row, made, threshold) : usual_repeats - row.runs;
  if (given.more_runs == 0) {
    given.why = "the change lies on the margin, and no practical number of samples would settle it";
    return;
  }
  const std::string runs = row.paired ? count_of(given.more_runs, "more process", "more processes")
                                      : count_of(given.more_runs, "more run", "more runs") + " a side";
  const std::string samples = count_of(given.more_runs * row.samples_per_run, "sample", "samples");
  if (row.degrees == 0) {
    given.why = fmt::format("one run cannot show the error between runs; repeat with {} ({})", runs, samples);
    return;
  }
  const std::string cause = made.p_value <= tail           ? fmt::format("it could be chance among {} rows", rows)
                            : row.between > 4 * row.within ? "the runs disagree"
                                                           : "the samples scatter";
  given.why = fmt::format("{}; about {} ({}) would settle it", cause, runs, samples);
}

}  // namespace

double assumed_run_error(double us, timed_on where) {
  return where == timed_on::gpu ? std::max(0.01, 0.15 / us) : 0.03;
}

double margin_share(const harness::margin& margin, double baseline_us) {
  return std::max(margin.share, margin.us / baseline_us);
}

evidence paired_evidence(std::span<const estimate> ratios, double baseline_us, const harness::margin& margin) {
  const moments found = moments_of(ratios);
  return {.change = found.mean,
          .margin = margin_share(margin, baseline_us),
          .between = found.squares / std::max(found.count - 1, 1.0),
          .degrees = found.count - 1,
          .within = found.within,
          .assumed = square(assumed_run_error(baseline_us, timed_on::gpu)) +
                     square(assumed_run_error(baseline_us * std::exp(found.mean), timed_on::gpu)),
          .weight = 1 / found.count,
          .runs = ratios.size(),
          .samples_per_run = found.samples,
          .paired = true};
}

evidence unpaired_evidence(std::span<const estimate> baseline, std::span<const estimate> contender,
                           const harness::margin& margin, timed_on where) {
  const moments first = moments_of(baseline);
  const moments second = moments_of(contender);
  const double weight = 1 / first.count + 1 / second.count;
  const auto mixed = [&](double one, double other) { return (one / first.count + other / second.count) / weight; };
  const auto variance = [](const moments& side) { return side.squares / std::max(side.count - 1, 1.0); };
  const auto assumed = [&](const moments& side) { return square(assumed_run_error(std::exp(side.mean), where)); };

  evidence row{.change = second.mean - first.mean,
               .margin = margin_share(margin, std::exp(first.mean)),
               .between = mixed(variance(first), variance(second)),
               .within = mixed(first.within, second.within),
               .assumed = mixed(assumed(first), assumed(second)),
               .weight = weight,
               .runs = std::min(baseline.size(), contender.size()),
               .samples_per_run = std::min(first.samples, second.samples)};
  // Hsu's degrees of freedom, which are conservative however unequal the variances are. Welch's give too narrow an
  // interval for three runs.
  row.degrees = static_cast<double>(row.runs - 1);
  if (row.runs == 1) row.between = std::max(variance(first), variance(second));
  return row;
}

std::vector<row_verdict> judge_rows(std::span<const evidence> rows) {
  if (rows.empty()) return {};
  const variance_prior common = fit_variance_prior(rows);
  std::vector<test> tests;
  for (const evidence& row : rows) tests.push_back(test_row(row, common));
  const double for_change = threshold_for_change(tests);
  const double for_same = threshold_for_same(tests);

  std::vector<row_verdict> row_verdicts;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const test& made = tests[i];
    const double half_width = t_beyond(tail, made.degrees) * made.error;
    row_verdict& given = row_verdicts.emplace_back();
    given.ratio = std::exp(rows[i].change);
    given.low = std::exp(rows[i].change - half_width);
    given.high = std::exp(rows[i].change + half_width);

    const double threshold = made.claim == verdict::same ? for_same : for_change;
    if (made.p_value <= threshold) {
      given.said = made.claim;
      // Testing again after each run raises the chance of a false verdict, so stopping early needs a p-value ten times
      // smaller.
      given.is_conclusive = made.p_value <= threshold / 10;
    } else {
      explain(rows[i], made, threshold, rows.size(), given);
    }
  }
  return row_verdicts;
}

std::vector<std::optional<row_verdict>> judge_some_rows(std::span<const std::optional<evidence>> rows) {
  std::vector<evidence> family;
  for (const std::optional<evidence>& row : rows) {
    if (row) family.push_back(*row);
  }
  std::vector<row_verdict> given = judge_rows(family);
  auto next = given.begin();
  std::vector<std::optional<row_verdict>> row_verdicts;
  for (const std::optional<evidence>& row : rows) row_verdicts.push_back(row ? std::optional(*next++) : std::nullopt);
  return row_verdicts;
}

}  // namespace lockstep::detail
