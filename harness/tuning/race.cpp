#include "tuning/race.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "statistics/paired.hpp"

namespace lockstep::detail {
namespace {

// Each stage has twice the rounds of the one before, and at most a third of its contenders.
constexpr std::array stage_rounds{4, 8, 16, 32};
constexpr std::size_t stages = stage_rounds.size();
constexpr std::size_t room_at_least = 3;
constexpr int confirming_rounds = 16;

// A policy is out of reach when it trails the leader by so many standard errors, and by a share that no error shows:
// where code and buffers lie changes a time.
constexpr double errors_behind = 3;
constexpr double share_behind = 0.02;

// Its time over the default's, round by round, in the heats before the stage.
reading pooled(const row_result& row, const std::string& policy, flush cache, std::size_t stage) {
  std::vector<std::int64_t> own;
  std::vector<std::int64_t> defaults;
  for (std::size_t i = 0; i < std::min(stage, row.measurements.size()); ++i) {
    const auto* times = samples_of(row.measurements[i], policy, cache);
    if (times == nullptr) continue;
    const auto* beside = samples_of(row.measurements[i], default_policy, cache);
    for (std::size_t round = 0; round < std::min(times->size(), beside->size()); ++round) {
      own.push_back((*times)[round]);
      defaults.push_back((*beside)[round]);
    }
  }
  return read_ratios(defaults, own);
}

std::vector<placing> ranking_before(const tuning& contents, objective goal, std::size_t stage) {
  const std::vector<row_result>& rows = contents.search.rows;
  const double weight = goal ? 1 : 1 / static_cast<double>(rows.size());
  std::vector<placing> all;
  for (const std::string& policy : contents.search.study.variants) {
    if (policy == default_policy || contents.dropped.contains(policy)) continue;
    placing& place = all.emplace_back(placing{policy});
    for (std::size_t row = goal.value_or(0); row < (goal ? *goal + 1 : rows.size()); ++row) {
      const reading seen = pooled(rows[row], policy, contents.cache, stage);
      place.change += weight * seen.value;
      place.variance += weight * weight * seen.variance;
    }
  }
  std::ranges::stable_sort(all, {}, &placing::change);
  return all;
}

// A policy that was left behind comes back if those ahead of it turn out slower, or are dropped.
policy_names contenders(const tuning& contents, objective goal, std::size_t stage) {
  const std::vector<placing> all = ranking_before(contents, goal, stage);
  std::size_t room = all.size();
  for (std::size_t earlier = 0; earlier < stage; ++earlier) room = std::max((room + 2) / 3, room_at_least);
  policy_names chosen;
  for (const placing& place : all) {
    const double reach = errors_behind * std::sqrt(place.variance + all[0].variance) + share_behind;
    if (chosen.size() < room && place.change - all[0].change <= reach) chosen.push_back(place.policy);
  }
  return chosen;
}

bool is_hopeless(const tuning& contents) {
  return contents.dropped.contains(default_policy) ||
         contents.dropped.size() + 1 == contents.search.study.variants.size();
}

std::optional<heat_plan> next_of_search(const tuning& contents) {
  const auto heats = [](const row_result& row) { return row.measurements.size(); };
  const auto behind = std::ranges::min_element(contents.search.rows, {}, heats);
  const std::size_t stage = heats(*behind);
  if (stage >= stages) return std::nullopt;

  heat_plan plan{.row = static_cast<std::size_t>(behind - contents.search.rows.begin()), .rounds = stage_rounds[stage]};
  std::set<std::string> wanted{default_policy};
  if (stage > 0) {
    for (const objective goal : {objective{}, objective{plan.row}}) {
      for (const std::string& policy : contenders(contents, goal, stage)) wanted.insert(policy);
    }
  }
  for (const std::string& policy : contents.search.study.variants) {
    if (stage == 0 ? !contents.dropped.contains(policy) : wanted.contains(policy)) plan.policies.push_back(policy);
  }
  return plan;
}

}  // namespace

std::vector<placing> ranking(const tuning& contents, objective goal) { return ranking_before(contents, goal, stages); }

std::optional<std::string> winner(const tuning& contents, objective goal) {
  if (is_hopeless(contents) || next_of_search(contents)) return std::nullopt;
  const policy_names finalists = contenders(contents, goal, stages - 1);
  for (const placing& place : ranking(contents, goal)) {
    if (std::ranges::count(finalists, place.policy) > 0) return place.policy;
  }
  return std::nullopt;
}

std::optional<heat_plan> next_heat(const tuning& contents, std::size_t processes,
                                   const std::set<std::size_t>& confirmed_here) {
  if (is_hopeless(contents)) return std::nullopt;
  if (std::optional<heat_plan> plan = next_of_search(contents)) return plan;

  const std::string overall = winner(contents, std::nullopt).value_or(default_policy);
  for (std::size_t row = 0; row < contents.confirmation.rows.size(); ++row) {
    const std::set wanted{default_policy, overall, winner(contents, row).value_or(default_policy)};
    const auto has_all = [&](const measurement& heat) {
      return std::ranges::all_of(wanted, [&](const std::string& policy) { return heat.variants.contains(policy); });
    };
    const std::size_t done = std::ranges::count_if(contents.confirmation.rows[row].measurements, has_all);
    if (done < processes && !confirmed_here.contains(row)) {
      return heat_plan{true, row, {wanted.begin(), wanted.end()}, confirming_rounds};
    }
  }
  return std::nullopt;
}

void record_heat(tuning& contents, const heat_plan& plan, measurement heat) {
  row_result& row = (plan.confirms ? contents.confirmation : contents.search).rows[plan.row];
  for (const auto& [policy, samples] : heat.variants) {
    if (samples.result == outcome::timed) continue;
    const bool is_wrong = samples.result == outcome::wrong;
    contents.dropped[policy] = {
        "at " + row.description.values[0] + " items, " + (is_wrong ? "its output is wrong: " : "") + samples.reason,
        is_wrong};
  }
  row.measurements.push_back(std::move(heat));
}

}  // namespace lockstep::detail
