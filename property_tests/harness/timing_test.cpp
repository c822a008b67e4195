// The timing procedure against a scripted GPU, the rules for judging a target, and the generated data.
#include <gtest/gtest.h>

#include <algorithm>
#include <set>
#include <stdexcept>

#include "samples.hpp"
#include "statistics/medians.hpp"
#include "statistics/targets.hpp"
#include "timing/rounds.hpp"
#include "workloads/distributions.hpp"

namespace lockstep::test {
namespace {

using namespace detail;
using namespace std::chrono_literals;

// Each sample is its own position in the order of all samples, and takes a millisecond of a pretended clock.
struct scripted_stopwatch final : stopwatch {
  void run_once(const harness::trial& /*trial*/, const harness::variant& variant) override { variant.launch({}); }
  sample time(const harness::trial& /*trial*/, const harness::variant& variant, flush /*mode*/) override {
    variant.launch({});
    return {.gpu_ns = taken++, .host_ns = 40};
  }
  [[nodiscard]] std::chrono::steady_clock::time_point now() const override {
    return std::chrono::steady_clock::time_point(taken * 1ms);
  }

  std::int64_t taken = 0;
};

class rounds : public testing::Test {
 protected:
  rounds() {
    trial.check = [this] { return output == 1 ? std::nullopt : std::optional(std::to_string(output) + " is not 1"); };
    for (const char* name : {"a", "b", "c"}) add(name, 1);
  }

  harness::variant& add(const char* name, int writes) {
    return trial.variants.emplace_back(name, [this, writes](const harness::launch_context&) { output = writes; });
  }

  [[nodiscard]] std::map<std::string, variant_samples> measure(sampling_budget budget = {1h}, int seed = 1) const {
    scripted_stopwatch watch;
    return sample_variants(trial, watch, budget, seed);
  }

  harness::trial trial;
  int output = 0;
};

TEST_F(rounds, pair_the_variants_and_favour_no_order) {
  auto samples = measure({.per_row = 1h, .most_rounds = 6000});
  std::map<std::vector<std::int64_t>, int> orders;
  for (std::size_t round = 0; round < 6000; ++round) {
    std::vector<std::int64_t> places;
    for (const char* name : {"a", "b", "c"}) {
      places.push_back(samples[name].ns["nvbench"].at(round) - 3 * static_cast<std::int64_t>(round + 1));
    }
    ASSERT_EQ(std::set(places.begin(), places.end()), (std::set<std::int64_t>{0, 1, 2}));
    ++orders[places];
  }
  EXPECT_EQ(orders.size(), 6U);
  for (const auto& [order, count] : orders) EXPECT_NEAR(count, 1000, 120);  // four deviations
  EXPECT_EQ(samples["a"].host_ns, 40);
}

TEST_F(rounds, time_a_short_variant_only_after_a_launch_of_its_own) {
  std::string launched;
  for (harness::variant& variant : trial.variants) {
    variant.launch = [&](const harness::launch_context&) { launched += variant.name, output = 1; };
  }
  const std::size_t kept = measure({.per_row = 1h, .most_rounds = 20})["a"].ns["clean"].size();
  ASSERT_EQ(launched.size(), 3 + (kept + 1) * 2 * 3 * 2);
  for (std::size_t i = 3; i < launched.size(); i += 2) EXPECT_EQ(launched[i], launched[i + 1]);
}

TEST_F(rounds, follow_the_seed) {
  EXPECT_TRUE(measure({1h}, 7) == measure({1h}, 7));
  EXPECT_FALSE(measure({1h}, 7) == measure({1h}, 8));
}

TEST_F(rounds, stop_at_the_budget_within_the_limits) {
  for (const char* mode : {"nvbench", "clean"}) {
    EXPECT_EQ(measure({.per_row = 125ms})["a"].ns[mode].size(), 20U);  // 21 rounds of 3 ms pass 62.5 ms
    EXPECT_EQ(measure({.per_row = 0ms, .least_rounds = 5})["a"].ns[mode].size(), 5U);
    EXPECT_EQ(measure({.per_row = 1h, .most_rounds = 30})["a"].ns[mode].size(), 30U);
  }
}

TEST_F(rounds, keep_to_the_limits_of_a_trial_that_has_its_own) {
  trial.rounds = {.least = 3, .most = 4};
  EXPECT_EQ(measure({.per_row = 0ms})["a"].ns["clean"].size(), 3U);
  EXPECT_EQ(measure()["a"].ns["clean"].size(), 4U);
  EXPECT_GE(measure()["a"].ns["nvbench"].at(0), 3);
  trial.rounds->discards_first = false;
  EXPECT_EQ(measure()["a"].ns["clean"].size(), 4U);
  EXPECT_LT(measure()["a"].ns["nvbench"].at(0), 3);
}

TEST_F(rounds, give_no_time_to_a_variant_that_is_wrong_fails_or_is_unavailable) {
  add("wrong", 2);
  add("absent", 1).unavailable = "too old";
  add("tires", 1).launch = [this, launches = 0](const harness::launch_context&) mutable {
    output = 1;
    if (++launches == 5) throw std::runtime_error("no more");
  };
  add("promises less", 3).check = [] { return std::optional<std::string>(); };

  auto samples = measure();
  EXPECT_TRUE(samples["wrong"] == (variant_samples{.result = outcome::wrong, .reason = "2 is not 1"}));
  EXPECT_TRUE(samples["absent"] == (variant_samples{.result = outcome::unavailable, .reason = "too old"}));
  EXPECT_TRUE(samples["tires"] == (variant_samples{.result = outcome::failed, .reason = "no more"}));
  EXPECT_EQ(samples["promises less"].ns["clean"].size(), 49U);
}

TEST_F(rounds, refuse_a_trial_without_a_check) {
  trial.check = nullptr;
  EXPECT_THROW(static_cast<void>(measure()), std::logic_error);
}

TEST(medians, pair_the_times_within_each_process) {
  result contents = empty_result();
  const row_result& row = add_row(contents, "I32", {{10, 10}, {20, 5}, {30, 20}});
  // The ratios are 1, 4 and 1.5. The ratio of the medians would be 2.
  EXPECT_EQ(median_ratio(paired_medians(row, "theirs", "ours", flush::nvbench)), 1.5);
  EXPECT_EQ(median_us(row, "ours", flush::clean), 10.0);
  EXPECT_EQ(median({4, 1, 3, 2}), 2.5);
  EXPECT_EQ(median({}), std::nullopt);
}

harness::target duel_target(harness::target limits) {
  limits.baseline = "theirs";
  limits.contender = "ours";
  return limits;
}

standing verdict_on(const harness::target& limits, const std::vector<duel>& duels) {
  result contents = empty_result();
  add_row(contents, "I32", duels);
  return judge(contents, duel_target(limits))[0].verdict;
}

TEST(targets, a_floor_is_missed_only_when_every_process_is_clearly_past_it) {
  const harness::target floor{.floor = 1.0};
  EXPECT_EQ(verdict_on(floor, {{100, 100}, {100, 99}, {100, 150}}), standing::met);
  EXPECT_EQ(verdict_on(floor, {{100, 101.1}, {100, 101.1}, {100, 101.1}}), standing::missed);
  EXPECT_EQ(verdict_on(floor, {{100, 150}, {100, 150}, {100, 100.9}}), standing::within_noise);
  EXPECT_EQ(verdict_on(floor, {{4, 4.29}, {4, 4.29}, {4, 4.29}}), standing::within_noise);
  EXPECT_EQ(verdict_on(floor, {{4, 4.31}, {4, 4.31}, {4, 4.31}}), standing::missed);
  EXPECT_EQ(verdict_on(floor, {{4, 8}, {4, 8}}), standing::incomplete);
  EXPECT_EQ(verdict_on({.floor = 2.0}, {{100, 51}, {100, 51}, {100, 51}}), standing::missed);
}

TEST(targets, of_a_floor_and_an_extra_time_the_more_generous_holds) {
  const auto thrice = [](duel each) { return std::vector<duel>(3, each); };
  EXPECT_EQ(verdict_on({.extra_us = 0.8}, thrice({4, 4.7})), standing::met);
  EXPECT_EQ(verdict_on({.extra_us = 0.8}, thrice({4, 5.2})), standing::missed);
  EXPECT_EQ(verdict_on({.floor = 0.95, .extra_us = 3}, thrice({4, 6.9})), standing::met);
  EXPECT_EQ(verdict_on({.floor = 0.95, .extra_us = 3}, thrice({1000, 1050})), standing::met);
  EXPECT_EQ(verdict_on({.floor = 0.95, .extra_us = 3}, thrice({1000, 1070})), standing::missed);
}

TEST(targets, a_mean_is_geometric_and_over_the_selected_rows) {
  result contents = empty_result();
  add_row(contents, "I32", std::vector<duel>(3, {80, 10}));
  add_row(contents, "I32", std::vector<duel>(3, {10, 20}));
  add_row(contents, "F64", std::vector<duel>(3, {10, 90}));
  const auto judged = [&](double mean) {
    return judge(contents, duel_target({.where = {{"Type", {"I32"}}}, .mean = mean})).at(0);
  };
  EXPECT_NEAR(judged(1.9).mean.value_or(0), 2.0, 1e-12);
  EXPECT_EQ(judged(1.9).worst, &contents.rows[1]);
  EXPECT_EQ(judged(1.9).verdict, standing::met);
  EXPECT_EQ(judged(2.1).verdict, standing::missed);

  add_row(contents, "I32", {});
  EXPECT_EQ(judged(1.9).verdict, standing::incomplete);
  contents.rows.back().measurements = {{.variants = {{"ours", {.result = outcome::wrong}}}}};
  EXPECT_EQ(judged(1.9).verdict, standing::missed);
}

TEST(targets, a_floor_must_hold_under_the_clean_flush_too) {
  result contents = empty_result();
  for (measurement& taken : add_row(contents, "I32", std::vector<duel>(3, {20, 10})).measurements) {
    taken.variants["ours"].ns["clean"] = {30'000};
  }
  std::vector<standing> verdicts;
  for (const judgement& part : judge(contents, duel_target({.mean = 1.5, .floor = 1.0})))
    verdicts.push_back(part.verdict);
  EXPECT_EQ(verdicts, (std::vector{standing::met, standing::met, standing::missed}));
}

constexpr int draws = 100'000;

std::vector<double> draw(auto distribution) {
  std::vector<double> items(draws);
  for (int i = 0; i < draws; ++i) items[i] = distribution(random_word(0, i));
  return items;
}

TEST(workloads, whole_numbers_are_never_zero_and_cancel) {
  const std::vector<double> items = draw(whole_numbers<float>{3});
  EXPECT_EQ(std::set(items.begin(), items.end()), (std::set<double>{-3, -2, -1, 1, 2, 3}));
  EXPECT_NEAR(std::ranges::count_if(items, [](double item) { return item < 0; }), draws * 0.5, 4 * 158);
}

TEST(workloads, exponents_cover_their_range_and_no_more) {
  std::set<int> exponents;
  for (const double item : draw(spread_exponents<double>{-1000, 800})) exponents.insert(std::ilogb(item));
  EXPECT_EQ(*exponents.begin(), -1000);
  EXPECT_EQ(*exponents.rbegin(), 800);
  EXPECT_EQ(exponents.size(), 1801U);
}

TEST(workloads, normal_data_has_the_normal_distribution) {
  const std::vector<double> items = draw(normal<double>{});
  for (const double x : {-3.0, -1.0, 0.0, 0.5, 2.0}) {
    const double share = std::erfc(-x / std::sqrt(2)) / 2;
    EXPECT_NEAR(std::ranges::count_if(items, [=](double item) { return item < x; }), draws * share,
                4 * std::sqrt(draws * share * (1 - share)));
  }
}

}  // namespace
}  // namespace lockstep::test
