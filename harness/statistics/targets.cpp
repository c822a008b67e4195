#include "statistics/targets.hpp"

#include <algorithm>
#include <limits>

#include "statistics/medians.hpp"

namespace lockstep::detail {
namespace {

// A row is clearly past its limit in a process if it exceeds the limit by more than both of these.
constexpr double noise_share = 0.01;
constexpr double noise_us = 0.3;

// The longest that the contender may take.
double limit_us(const harness::target& target, const time_pair& pair) {
  return std::max(target.floor ? pair.baseline_us / *target.floor : 0,
                  target.extra_us ? pair.baseline_us + *target.extra_us : 0);
}

bool clearly_past_limit(const harness::target& target, const time_pair& pair) {
  const double limit = limit_us(target, pair);
  return pair.contender_us - limit > std::max(noise_share * limit, noise_us);
}

// How far the row is past its limit; negative if it is within. It is a ratio if the target has a floor, and otherwise a
// time.
double shortfall(const harness::target& target, const std::vector<time_pair>& pairs) {
  std::vector<double> shortfalls;
  for (const time_pair& pair : pairs) {
    const double limit = limit_us(target, pair);
    shortfalls.push_back(target.floor ? pair.contender_us / limit - 1 : pair.contender_us - limit);
  }
  return median(std::move(shortfalls)).value_or(0);
}

judgement judge_part(const result& contents, const harness::target& target, judgement::part part, flush mode) {
  const bool each_row = part == judgement::part::each_row;
  judgement found{.judged = part, .mode = mode};
  std::vector<double> ratios;
  double worst_badness = -std::numeric_limits<double>::infinity();

  for (const row_result& row : contents.rows) {
    if (!selects(target.where, contents.study, row.description)) continue;
    ++found.rows;
    if (is_faulty(row, target.contender)) ++found.rows_faulty;
    const std::vector<time_pair> pairs = paired_medians(row, target.baseline, target.contender, mode);
    const std::optional<double> ratio = median_ratio(pairs);
    if (!ratio) continue;

    ratios.push_back(*ratio);
    if (pairs.size() >= processes_for_a_verdict) {
      ++found.rows_complete;
      const auto is_past = [&](const time_pair& pair) { return clearly_past_limit(target, pair); };
      if (each_row && std::ranges::all_of(pairs, is_past)) ++found.rows_missing_limit;
    }
    if (const double badness = each_row ? shortfall(target, pairs) : -*ratio; badness > worst_badness) {
      worst_badness = badness;
      found.worst = &row;
      found.worst_ratio = *ratio;
      found.worst_extra_us = median_extra_us(pairs).value_or(0);
    }
  }
  found.rows_timed = ratios.size();
  found.mean = geometric_mean(ratios);

  if (found.rows_faulty > 0 || found.rows_missing_limit > 0) {
    found.verdict = target_status::missed;
  } else if (found.rows == 0 || found.rows_complete < found.rows) {
    found.verdict = target_status::incomplete;
  } else if (each_row) {
    found.verdict = worst_badness > 0 ? target_status::within_noise : target_status::met;
  } else {
    found.verdict = found.mean >= target.mean ? target_status::met : target_status::missed;
  }
  return found;
}

}  // namespace

std::vector<judgement> judge(const result& contents, const harness::target& target) {
  std::vector<judgement> parts;
  if (target.mean) parts.push_back(judge_part(contents, target, judgement::part::mean, flush::nvbench));
  if (target.floor || target.extra_us) {
    for (const flush mode : {flush::nvbench, flush::clean}) {
      parts.push_back(judge_part(contents, target, judgement::part::each_row, mode));
    }
  }
  return parts;
}

}  // namespace lockstep::detail
