#include "tuning/successive_halving.hpp"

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

// A policy is eliminated once it trails the leader by this many standard errors plus this share. The share allows for
// the placement of code and buffers, which changes a time but does not show in the standard error.
constexpr double errors_behind = 3;
constexpr double share_behind = 0.02;

// Each candidate of a file has buffers and expected outputs of its own, so only a few fit in one batch.
constexpr std::size_t candidates_in_a_batch = 3;

// For a primitive, each stage is one batch. For a file a stage takes several, and a batch's number of rounds shows its
// stage.
std::size_t stage_of(const tuning& contents, const row_result& row, std::size_t batch) {
  if (!contents.source) return batch;
  const auto* times = samples_of(row.measurements[batch], baseline_of(contents), contents.cache);
  const int rounds = times != nullptr ? static_cast<int>(times->size()) : 0;
  return std::ranges::lower_bound(stage_rounds, std::min(rounds, stage_rounds.back())) - stage_rounds.begin();
}

// The policy's time over the baseline's, from all the batches before the stage.
estimate pooled(const tuning& contents, const row_result& row, const std::string& policy, std::size_t stage) {
  std::vector<std::int64_t> own;
  std::vector<std::int64_t> baselines;
  for (std::size_t i = 0; i < row.measurements.size(); ++i) {
    const auto* times = samples_of(row.measurements[i], policy, contents.cache);
    if (times == nullptr || stage_of(contents, row, i) >= stage) continue;
    const auto* beside = samples_of(row.measurements[i], baseline_of(contents), contents.cache);
    for (std::size_t round = 0; round < std::min(times->size(), beside->size()); ++round) {
      own.push_back((*times)[round]);
      baselines.push_back((*beside)[round]);
    }
  }
  return estimate_ratios(baselines, own);
}

std::vector<ranked_policy> ranking_before(const tuning& contents, objective goal, std::size_t stage) {
  const std::vector<row_result>& rows = contents.search.rows;
  const double weight = goal ? 1 : 1 / static_cast<double>(rows.size());
  std::vector<ranked_policy> all;
  for (const std::string& policy : contents.search.study.variants) {
    if (policy == baseline_of(contents) || contents.dropped.contains(policy)) continue;
    ranked_policy& place = all.emplace_back(ranked_policy{policy});
    for (std::size_t row = goal.value_or(0); row < (goal ? *goal + 1 : rows.size()); ++row) {
      const estimate seen = pooled(contents, rows[row], policy, stage);
      place.change += weight * seen.value;
      place.variance += weight * weight * seen.variance;
    }
  }
  std::ranges::stable_sort(all, {}, &ranked_policy::change);
  return all;
}

// The policies that advance to the stage. This is recomputed each time, so an eliminated policy comes back if those
// ahead of it turn out slower, or are dropped.
policy_names contenders(const tuning& contents, objective goal, std::size_t stage) {
  const std::vector<ranked_policy> all = ranking_before(contents, goal, stage);
  std::size_t room = all.size();
  for (std::size_t earlier = 0; earlier < stage; ++earlier) room = std::max((room + 2) / 3, room_at_least);
  policy_names chosen;
  for (const ranked_policy& place : all) {
    const double reach = errors_behind * std::sqrt(place.variance + all[0].variance) + share_behind;
    if (chosen.size() < room && place.change - all[0].change <= reach) chosen.push_back(place.policy);
  }
  return chosen;
}

// A file's search goes on with a single candidate, which must still be checked on every row.
bool has_nothing_to_rank(const tuning& contents) {
  return contents.dropped.contains(baseline_of(contents)) || contents.search.rows.empty() ||
         (!contents.source && contents.dropped.size() + 1 == contents.search.study.variants.size());
}

// The whole of a row's stage, with the baseline first.
batch_plan stage_plan(const tuning& contents, std::size_t row, std::size_t stage) {
  std::set<std::string> wanted{baseline_of(contents)};
  if (stage > 0) {
    for (const objective goal : {objective{}, objective{row}}) {
      for (const std::string& policy : contenders(contents, goal, stage)) wanted.insert(policy);
    }
  }
  batch_plan plan{.row = row, .rounds = stage_rounds[stage]};
  for (const std::string& policy : contents.search.study.variants) {
    if (stage == 0 ? !contents.dropped.contains(policy) : wanted.contains(policy)) plan.policies.push_back(policy);
  }
  return plan;
}

std::size_t stages_begun(const tuning& contents, const row_result& row) {
  return row.measurements.empty() ? 0 : stage_of(contents, row, row.measurements.size() - 1) + 1;
}

// What the row's latest stage still lacks.
std::optional<batch_plan> rest_of_stage(const tuning& contents, std::size_t index) {
  const row_result& row = contents.search.rows[index];
  if (!contents.source || row.measurements.empty()) return std::nullopt;
  const std::size_t stage = stages_begun(contents, row) - 1;
  std::set<std::string> timed;
  for (std::size_t i = 0; i < row.measurements.size(); ++i) {
    if (stage_of(contents, row, i) != stage) continue;
    for (const auto& [policy, samples] : row.measurements[i].variants) timed.insert(policy);
  }
  timed.erase(baseline_of(contents));
  batch_plan plan = stage_plan(contents, index, stage);
  std::erase_if(plan.policies, [&](const std::string& policy) { return timed.contains(policy); });
  return plan.policies.size() > 1 ? std::optional(plan) : std::nullopt;
}

// Every row finishes a stage before any begins the next.
std::optional<batch_plan> next_of_search(const tuning& contents) {
  const std::vector<row_result>& rows = contents.search.rows;
  std::optional<batch_plan> plan;
  for (std::size_t row = 0; row < rows.size() && !plan; ++row) plan = rest_of_stage(contents, row);
  if (!plan) {
    const auto begun = [&](const row_result& row) { return stages_begun(contents, row); };
    const auto behind = std::ranges::min_element(rows, {}, begun);
    if (begun(*behind) >= stages) return std::nullopt;
    plan = stage_plan(contents, behind - rows.begin(), begun(*behind));
  }
  if (contents.source && plan->policies.size() > candidates_in_a_batch) plan->policies.resize(candidates_in_a_batch);
  return plan;
}

// A file's defaults may be missing or wrong. Then the first remaining candidate becomes the baseline, and the search
// starts again.
void replace_baseline(tuning& contents) {
  policy_names policies = contents.search.study.variants;
  const auto left =
      std::ranges::find_if(policies, [&](const std::string& one) { return !contents.dropped.contains(one); });
  if (left == policies.end()) return;
  std::rotate(policies.begin(), left, policies.end());
  for (result* part : {&contents.search, &contents.confirmation}) {
    part->study.variants = policies;
    for (row_result& row : part->rows) row.measurements.clear();
  }
}

}  // namespace

std::vector<ranked_policy> ranking(const tuning& contents, objective goal) {
  return ranking_before(contents, goal, stages);
}

std::optional<std::string> winner(const tuning& contents, objective goal) {
  if (has_nothing_to_rank(contents) || next_of_search(contents)) return std::nullopt;
  const policy_names finalists = contenders(contents, goal, stages - 1);
  for (const ranked_policy& place : ranking(contents, goal)) {
    if (std::ranges::count(finalists, place.policy) > 0) return place.policy;
  }
  return std::nullopt;
}

std::optional<batch_plan> next_batch(const tuning& contents, std::size_t processes,
                                     const std::set<std::size_t>& confirmed_here) {
  if (has_nothing_to_rank(contents)) return std::nullopt;
  if (std::optional<batch_plan> plan = next_of_search(contents)) return plan;

  const std::string& baseline = baseline_of(contents);
  const std::string overall = winner(contents, std::nullopt).value_or(baseline);
  for (std::size_t row = 0; row < contents.confirmation.rows.size(); ++row) {
    const std::set wanted{baseline, overall, winner(contents, row).value_or(baseline)};
    const auto has_all = [&](const measurement& batch) {
      return std::ranges::all_of(wanted, [&](const std::string& policy) { return batch.variants.contains(policy); });
    };
    const std::size_t done = std::ranges::count_if(contents.confirmation.rows[row].measurements, has_all);
    if (done < processes && !confirmed_here.contains(row)) {
      return batch_plan{true, row, {wanted.begin(), wanted.end()}, confirming_rounds};
    }
  }
  return std::nullopt;
}

double share_done(const tuning& contents, std::size_t processes) {
  if (has_nothing_to_rank(contents)) return 1;
  std::size_t done = 0;
  for (const row_result& row : contents.search.rows) done += stages_begun(contents, row);
  for (const row_result& row : contents.confirmation.rows) done += std::min(row.measurements.size(), processes);
  return static_cast<double>(done) / static_cast<double>(contents.search.rows.size() * (stages + processes));
}

void record_batch(tuning& contents, const batch_plan& plan, const measurement& batch) {
  (plan.confirms ? contents.confirmation : contents.search).rows[plan.row].measurements.push_back(batch);
  for (const auto& [policy, samples] : batch.variants) {
    if (samples.result == outcome::timed) continue;
    const bool is_wrong = samples.result == outcome::wrong;
    drop(contents, policy,
         {"at " + row_words(contents, plan.row) + (is_wrong ? ", its output is wrong: " : ", ") + samples.reason,
          is_wrong});
  }
}

void drop(tuning& contents, const std::string& policy, const dropped_policy& why) {
  contents.dropped.emplace(policy, why);
  if (contents.source && contents.dropped.contains(baseline_of(contents))) replace_baseline(contents);
}

void leave_out_row(tuning& contents, std::size_t row, const std::string& why) {
  contents.rows_left_out[row_words(contents, row)] = why;
  for (result* part : {&contents.search, &contents.confirmation})
    part->rows.erase(part->rows.begin() + static_cast<std::ptrdiff_t>(row));
}

}  // namespace lockstep::detail
