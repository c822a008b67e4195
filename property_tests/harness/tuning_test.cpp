// The search for a policy on synthetic timings, and the tuning file.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "timing/distributions.hpp"
#include "tuning/successive_halving.hpp"
#include "tuning/summary.hpp"

namespace lockstep::test {
namespace {

using namespace detail;

tuner make_toy() {
  std::vector<std::string> numbers(60);
  for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = std::to_string(i);
  return {.primitive = "toy",
          .policy_type = "toy_policy",
          .settings = {{"type", {"I32", "F64"}}, {"share", {"0.5", "0.1"}}},
          .fields = {{"way", "ways", {"slow", "quick"}}, {"number"}},
          .space = {{{"number", numbers}}}};
}

const harness::tuner_registration toy_registration{make_toy};

std::string numbered(std::uint64_t number) { return "number=" + std::to_string(number); }

// A GPU on which each policy has a true time. Samples scatter around it, and one in twenty is far too slow.
struct toy_gpu {
  std::uint64_t seed = 0;
  double deviation = 0.02;
  std::map<std::string, std::vector<double>> special_us;  // by row. The others take from 100 to 130 us at both
  std::function<bool(const batch_plan&, const std::string&)> is_wrong = [](auto&, auto&) { return false; };

  [[nodiscard]] double true_us(const std::string& policy, std::size_t row) const {
    if (special_us.contains(policy)) return special_us.at(policy)[row];
    return policy == default_policy
               ? 100
               : 100 + 0.03 * random_below(random_word(seed, std::hash<std::string>{}(policy)), 1000);
  }

  // It depends on the tuning alone, so a search that is resumed sees the same samples.
  bool step(tuning& contents, std::size_t processes = 3) const {
    const std::optional<batch_plan> plan = next_batch(contents, processes);
    if (!plan) return false;
    result& part = plan->confirms ? contents.confirmation : contents.search;
    measurement batch{.run = part.rows[plan->row].measurements.size()};
    part.runs.resize(std::max(part.runs.size(), batch.run + 1));
    std::uint64_t draw = random_word(seed, 4 * batch.run + 2 * plan->row + (plan->confirms ? 1 : 0));
    for (const std::string& policy : plan->policies) {
      variant_samples& samples = batch.variants[policy];
      if (is_wrong(*plan, policy)) samples = {.result = outcome::wrong, .reason = "7 items differ"};
      for (int round = 0; round < plan->rounds && samples.result == outcome::timed; ++round) {
        draw = random_word(draw, 0);
        const double error = deviation * normal<double>{}(draw) + (scramble(draw) % 20 == 0 ? 0.5 : 0);
        samples.ns["nvbench"].push_back(std::llround(1000 * true_us(policy, plan->row) * (1 + error)));
      }
    }
    record_batch(contents, *plan, batch);
    return true;
  }

  static tuning blank() {
    const tuner toy = make_toy();
    tuning contents = blank_tuning(toy, choose(toy, {}), policy_groups(toy, toy.space), {1000, 1 << 20});
    contents.search.measured_on.compute_capability = contents.confirmation.measured_on.compute_capability = "9.0";
    return contents;
  }

  [[nodiscard]] tuning tuned() const {
    tuning contents = blank();
    while (step(contents)) {
    }
    return contents;
  }
};

std::size_t searched_samples(const tuning& contents, const std::string& policy) {
  std::size_t count = 0;
  for (const row_result& row : contents.search.rows) {
    for (const measurement& batch : row.measurements) {
      if (batch.variants.contains(policy)) count += batch.variants.at(policy).ns.at("nvbench").size();
    }
  }
  return count;
}

TEST(tuning, finds_a_lead_that_the_first_samples_cannot_show) {
  int found = 0;
  int led_from_the_start = 0;
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const std::string best = numbered(seed * 3);
    const toy_gpu gpu{.seed = seed, .deviation = 0.05, .special_us = {{best, {98, 98}}}};
    tuning contents = toy_gpu::blank();
    ASSERT_TRUE(gpu.step(contents) && gpu.step(contents));
    led_from_the_start += ranking(contents, std::nullopt)[0].policy == best ? 1 : 0;
    while (gpu.step(contents, 0)) {
    }
    found += winner(contents, std::nullopt) == best ? 1 : 0;
  }
  EXPECT_GE(found, 18);
  EXPECT_LE(led_from_the_start, 15);
}

TEST(tuning, spends_its_samples_on_the_contenders) {
  const toy_gpu gpu{.special_us = {{numbered(7), {90, 90}}, {numbered(8), {91, 91}}, {numbered(9), {200, 200}}}};
  const tuning contents = gpu.tuned();
  EXPECT_EQ(searched_samples(contents, numbered(7)), 2 * 60U);
  EXPECT_EQ(searched_samples(contents, numbered(8)), 2 * 60U);
  EXPECT_EQ(searched_samples(contents, numbered(9)), 2 * 4U);
  std::size_t all = 0;
  for (const std::string& policy : contents.search.study.variants) all += searched_samples(contents, policy);
  EXPECT_LT(all, 61 * 2 * 60U / 5);
}

TEST(tuning, has_a_winner_for_each_size_and_one_for_all) {
  const toy_gpu gpu{.special_us = {{numbered(1), {70, 300}}, {numbered(2), {300, 70}}, {numbered(3), {85, 85}}}};
  const tuning contents = gpu.tuned();
  EXPECT_EQ(winner(contents, 0), numbered(1));
  EXPECT_EQ(winner(contents, 1), numbered(2));
  EXPECT_EQ(winner(contents, std::nullopt), numbered(3));
  for (const row_result& row : contents.confirmation.rows) {
    EXPECT_EQ(runs_of(row), 3U);
    EXPECT_EQ(row.measurements[0].variants.size(), 3U);
  }
}

TEST(tuning, does_not_believe_a_winner_that_was_lucky) {
  toy_gpu gpu{.special_us = {{numbered(5), {80, 80}}}};
  tuning contents = toy_gpu::blank();
  while (gpu.step(contents, 0)) {
  }
  EXPECT_NE(summary_of({&contents, 1}, "markdown", 0).find("It is not finished"), std::string::npos);
  tuning honest = contents;
  while (gpu.step(honest)) {
  }
  EXPECT_NE(summary_of({&honest, 1}, "markdown", 0).find("Use the selector"), std::string::npos);

  gpu.special_us[numbered(5)] = {100, 100};
  while (gpu.step(contents)) {
  }
  EXPECT_EQ(winner(contents, std::nullopt), numbered(5));
  EXPECT_NE(summary_of({&contents, 1}, "markdown", 0).find("Keep the default"), std::string::npos);
}

TEST(tuning, confirms_the_next_best_when_a_winner_is_wrong_on_fresh_data) {
  toy_gpu gpu{.special_us = {{numbered(4), {50, 50}}, {numbered(6), {80, 80}}}};
  gpu.is_wrong = [](const batch_plan& plan, const std::string& policy) {
    return plan.confirms && plan.row == 1 && policy == numbered(4);
  };
  const tuning contents = gpu.tuned();
  EXPECT_EQ(winner(contents, std::nullopt), numbered(6));
  EXPECT_EQ(contents.dropped.at(numbered(4)).reason, "at 2^20 items, its output is wrong: 7 items differ");
  EXPECT_TRUE(is_flagged(contents));
  const auto has_winner = [](const measurement& batch) { return batch.variants.contains(numbered(6)); };
  for (const row_result& row : contents.confirmation.rows)
    EXPECT_EQ(std::ranges::count_if(row.measurements, has_winner), 3);
}

TEST(tuning, has_no_winner_without_the_default_or_without_the_others) {
  for (const bool loses_default : {true, false}) {
    toy_gpu gpu;
    gpu.is_wrong = [=](const batch_plan&, const std::string& policy) {
      return (policy == default_policy) == loses_default;
    };
    const tuning contents = tuning_from_json(to_json(gpu.tuned()));
    EXPECT_EQ(winner(contents, std::nullopt), std::nullopt);
    EXPECT_NE(summary_of({&contents, 1}, "markdown", 10).find("There is no winner"), std::string::npos);
    EXPECT_TRUE(is_flagged(contents));
  }
}

TEST(tuning, ends_alike_when_it_is_resumed_after_every_batch) {
  toy_gpu gpu{.seed = 3};
  gpu.is_wrong = [](const batch_plan& plan, const std::string& policy) {
    return plan.row == 1 && policy == numbered(2);
  };
  tuning contents = toy_gpu::blank();
  while (gpu.step(contents)) contents = tuning_from_json(to_json(contents));
  EXPECT_TRUE(contents == gpu.tuned());
}

TEST(tuning, groups_each_policy_once_with_the_last_field_changing_fastest) {
  tuner toy = make_toy();
  toy.policies_per_source = 3;
  const std::vector<policy_names> expected{{"default"},
                                           {"way=quick number=1", "way=quick number=2", "way=slow number=1"},
                                           {"way=slow number=2"},
                                           {"way=slow number=3"}};
  EXPECT_EQ(policy_groups(toy, {{{"number", {"1", "2", "1"}}, {"way", {"quick", "slow"}}},
                                {{"number", {"2", "3"}}, {"way", {"slow"}}}}),
            expected);
}

TEST(tuning, spells_only_known_fields_and_values) {
  const tuner toy = make_toy();
  EXPECT_EQ(spelling(toy, "way=quick number=0"), "toy_policy{.way = ways::quick, .number = 0}");
  for (const char* policy : {"", "number", "number=", "number=010", "number=-1", "number=1}", "number=4294967296",
                             "number=1=2", "number=1 way=slow", "number=1 number=2", "way=1", "threads=1"}) {
    EXPECT_THROW(spelling(toy, policy), std::invalid_argument) << policy;
  }
}

}  // namespace
}  // namespace lockstep::test
