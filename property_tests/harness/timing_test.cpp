// The timing procedure against a scripted GPU, the rules for judging a target, and the generated data.
#include <lockstep/harness/checks.hpp>

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>
#include <stdexcept>

#include "samples.hpp"
#include "statistics/fits.hpp"
#include "statistics/medians.hpp"
#include "statistics/targets.hpp"
#include "timing/call_counter.hpp"
#include "timing/distributions.hpp"
#include "timing/peaks.hpp"
#include "timing/rounds.hpp"

namespace lockstep::test {
namespace {

using namespace detail;
using namespace std::chrono_literals;

// Each sample is its own position in the order of all samples, and takes a millisecond of a pretended clock.
struct scripted_stopwatch final : stopwatch {
  void run_once(const harness::trial& /*trial*/, const harness::variant& variant) override { variant.launch({}); }
  sample time(const harness::trial& /*trial*/, const harness::variant& variant, flush /*mode*/) override {
    variant.launch({});
    return {.gpu_ns = script(taken++), .host_ns = 40};
  }
  double clock_mhz() override { return clock(readings++); }
  [[nodiscard]] std::chrono::steady_clock::time_point now() const override {
    return std::chrono::steady_clock::time_point(taken * 1ms);
  }

  std::function<std::int64_t(std::int64_t)> script = std::identity{};
  std::function<double(int)> clock = [](int) { return 1980; };
  std::int64_t taken = 0;
  int readings = 0;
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

  [[nodiscard]] measurement measure_all(const sampling_budget& budget, int seed = 1) const {
    scripted_stopwatch watch = gpu;
    clock_guard clock;
    return sample_variants(trial, watch, clock, budget, seed);
  }

  [[nodiscard]] std::map<std::string, variant_samples> measure(const sampling_budget& budget = {1h},
                                                               int seed = 1) const {
    return measure_all(budget, seed).variants;
  }

  // Samples of 100 us with this deviation, on a timer's grid.
  std::size_t rounds_until(harness::stopping stop, double deviation_ns, std::chrono::seconds limit = 1h) {
    gpu.script = [=](std::int64_t index) {
      return 100'000 + 32 * std::llround(deviation_ns / 32 * normal<double>{}(random_word(1, index)));
    };
    return measure({.per_row = limit,
                    .caches = {flush::nvbench},
                    .stop = stop,
                    .count = 33,
                    .comparisons = {{"", "a", "b"}}})["a"]
        .ns["nvbench"]
        .size();
  }

  scripted_stopwatch gpu;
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
  gpu.script = [](std::int64_t) { return 1'000'000; };
  const std::size_t kept = measure({.per_row = 1h, .most_rounds = 20})["a"].ns["clean"].size();
  ASSERT_EQ(launched.size(), 3 + (kept + 1) * 2 * 3 * 2 + 3);
  for (std::size_t i = 3; i < launched.size() - 3; i += 2) EXPECT_EQ(launched[i], launched[i + 1]);
}

TEST_F(rounds, launch_no_variant_first_every_time) {
  std::string launched;
  for (harness::variant& variant : trial.variants) {
    variant.launch = [&](const harness::launch_context&) { launched += variant.name, output = 1; };
  }
  std::set<std::string> orders;
  for (int seed = 0; seed < 50; ++seed) {
    launched.clear();
    static_cast<void>(measure({.per_row = 0ms}, seed));
    orders.insert(launched.substr(0, 3));
  }
  EXPECT_EQ(orders.size(), 6U);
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

TEST_F(rounds, give_no_time_to_a_variant_that_is_right_only_at_first) {
  add("stale", 1).launch = [this, launches = 0](const harness::launch_context&) mutable {
    output = ++launches == 1 ? 1 : 2;
  };
  EXPECT_TRUE(measure()["stale"] == (variant_samples{.result = outcome::wrong, .reason = "2 is not 1"}));
}

TEST_F(rounds, stop_by_count_precision_or_entropy) {
  using enum harness::stopping;
  EXPECT_EQ(rounds_until(count, 1000, 0s), 33U);
  // An error of 0.25% takes 2 * (deviation / 0.25%)^2 rounds, and a few more for the trimming.
  EXPECT_EQ(rounds_until(precision, 100), 9U);
  EXPECT_NEAR(rounds_until(precision, 4000), 590, 120);
  EXPECT_EQ(rounds_until(precision, 4000, 1s), 333U);
  EXPECT_EQ(rounds_until(entropy, 0), 300U);
  EXPECT_GT(rounds_until(entropy, 100), 299U);
  EXPECT_GT(rounds_until(entropy, 4000), rounds_until(entropy, 100) + 200);
  EXPECT_LT(rounds_until(entropy, 4000), 3000U);
}

TEST_F(rounds, are_taken_again_and_counted_when_the_clock_drops) {
  gpu.clock = [](int reading) { return reading == 3 ? 1700 : reading == 6 ? 1800 : 1980; };
  measurement taken = measure_all({.per_row = 1h, .most_rounds = 9, .caches = {flush::clean}});
  EXPECT_EQ(taken.clock_drops, 2);
  EXPECT_EQ(taken.clock_mhz, 1980);
  for (const char* name : {"a", "b", "c"}) {
    std::vector<std::int64_t> kept;
    for (const std::int64_t position : taken.variants[name].ns["clean"]) kept.push_back(position / 3);
    EXPECT_EQ(kept, (std::vector<std::int64_t>{1, 2, 5, 6, 7, 8, 9, 10, 11}));
  }
}

TEST_F(rounds, go_on_at_a_clock_that_stays_low) {
  gpu.clock = [](int reading) { return reading < 3 ? 1980 : 1100; };
  const measurement taken = measure_all({1h});
  EXPECT_EQ(taken.clock_drops, 8);
  EXPECT_EQ(taken.clock_mhz, 1100);
}

TEST(checks, allow_the_tolerance_and_no_more) {
  using harness::mismatch;
  constexpr float nan = NAN;
  constexpr float infinity = INFINITY;
  EXPECT_EQ(mismatch<float>({100.9F, 0.09F, nan, infinity}, {100, 0, nan, infinity}, {0.01, 0.1}), std::nullopt);
  EXPECT_EQ(mismatch<float>({1, 101.5F, nan, 5, -infinity}, {1, 100, 5, nan, infinity}, {0.01, 0.1}),
            "4 of 5 items are wrong; item 1 is 101.5, not 100");
  EXPECT_EQ(mismatch<std::int64_t>({(1LL << 62) + 1}, {1LL << 62}),
            "1 of 1 items are wrong; item 0 is 4611686018427387905, not 4611686018427387904");
  EXPECT_EQ(mismatch<int>({1}, {1, 2}), "it has 1 items, not 2");
}

TEST(audit, counts_a_call_of_the_runtime_once_and_not_the_drivers_under_it) {
  call_counter counter;
  int depth = 0;
  const auto call = [&](std::vector<const char*> nested) {
    for (const char* function : nested) counter.enter(function, depth);
    std::ranges::reverse(nested);
    for (const char* function : nested) counter.leave(function, depth);
  };
  call({"cudaMalloc", "cuMemAlloc_v2"});
  call({"cudaFree", "cuMemFree_v2", "cuCtxSynchronize"});
  call({"cudaLaunchKernel", "cuLaunchKernel"});
  call({"cudaMemcpyAsync", "cuMemcpyDtoDAsync_v2"});
  call({"cudaMallocFromPoolAsync_ptsz", "cuMemAllocFromPoolAsync"});
  call({"cudaFreeAsync"});
  call({"cuMemcpyDtoH_v2"});
  call({"cudaEventSynchronize"});
  EXPECT_TRUE(counter.counts ==
              (call_counts{1, 1, 2, 1, {"cudaMalloc", "cudaFree", "cuMemcpyDtoH", "cudaEventSynchronize"}}));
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

TEST(fits, cross_only_where_the_rows_do) {
  const auto crossings = [](const std::vector<duel>& by_size) {
    result contents = empty_result();
    std::int64_t items = 1;
    for (const duel& times : by_size) add_row(contents, "I32", {times}).description.items = items *= 100;
    return fit_series(contents).at(0).crossings.size();
  };
  EXPECT_EQ(crossings({{10, 5}, {10, 5}, {11, 7}, {110, 205}}), 1U);
  // The lines through these cross too, but ours is never the slower.
  EXPECT_EQ(crossings({{10, 5}, {10, 5}, {20, 19}, {500, 500}}), 0U);
}

harness::target duel_target(harness::target limits) {
  limits.baseline = "theirs";
  limits.contender = "ours";
  return limits;
}

target_status verdict_on(const harness::target& limits, const std::vector<duel>& duels) {
  result contents = empty_result();
  add_row(contents, "I32", duels);
  return judge(contents, duel_target(limits))[0].verdict;
}

TEST(targets, a_floor_is_missed_only_when_every_process_is_clearly_past_it) {
  const harness::target floor{.floor = 1.0};
  EXPECT_EQ(verdict_on(floor, {{100, 100}, {100, 99}, {100, 150}}), target_status::met);
  EXPECT_EQ(verdict_on(floor, {{100, 101.1}, {100, 101.1}, {100, 101.1}}), target_status::missed);
  EXPECT_EQ(verdict_on(floor, {{100, 150}, {100, 150}, {100, 100.9}}), target_status::within_noise);
  EXPECT_EQ(verdict_on(floor, {{4, 4.29}, {4, 4.29}, {4, 4.29}}), target_status::within_noise);
  EXPECT_EQ(verdict_on(floor, {{4, 4.31}, {4, 4.31}, {4, 4.31}}), target_status::missed);
  EXPECT_EQ(verdict_on(floor, {{4, 8}, {4, 8}}), target_status::incomplete);
  EXPECT_EQ(verdict_on({.floor = 2.0}, {{100, 51}, {100, 51}, {100, 51}}), target_status::missed);
}

TEST(targets, of_a_floor_and_an_extra_time_the_more_generous_holds) {
  const auto thrice = [](duel each) { return std::vector<duel>(3, each); };
  EXPECT_EQ(verdict_on({.extra_us = 0.8}, thrice({4, 4.7})), target_status::met);
  EXPECT_EQ(verdict_on({.extra_us = 0.8}, thrice({4, 5.2})), target_status::missed);
  EXPECT_EQ(verdict_on({.floor = 0.95, .extra_us = 3}, thrice({4, 6.9})), target_status::met);
  EXPECT_EQ(verdict_on({.floor = 0.95, .extra_us = 3}, thrice({1000, 1050})), target_status::met);
  EXPECT_EQ(verdict_on({.floor = 0.95, .extra_us = 3}, thrice({1000, 1070})), target_status::missed);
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
  EXPECT_EQ(judged(1.9).verdict, target_status::met);
  EXPECT_EQ(judged(2.1).verdict, target_status::missed);

  add_row(contents, "I32", {});
  EXPECT_EQ(judged(1.9).verdict, target_status::incomplete);
  contents.rows.back().measurements = {{.variants = {{"ours", {.result = outcome::wrong}}}}};
  EXPECT_EQ(judged(1.9).verdict, target_status::missed);
}

TEST(targets, a_floor_must_hold_under_the_clean_flush_too) {
  result contents = empty_result();
  for (measurement& taken : add_row(contents, "I32", std::vector<duel>(3, {20, 10})).measurements) {
    taken.variants["ours"].ns["clean"] = {30'000};
  }
  std::vector<target_status> verdicts;
  for (const judgement& part : judge(contents, duel_target({.mean = 1.5, .floor = 1.0})))
    verdicts.push_back(part.verdict);
  EXPECT_EQ(verdicts, (std::vector{target_status::met, target_status::met, target_status::missed}));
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

TEST(workloads, each_further_draw_halves_the_share_of_set_bits) {
  for (int anded = 1; anded <= 5; ++anded) {
    double set = 0;
    for (int i = 0; i < draws; ++i)
      set += std::popcount(and_of_draws(scaled_to_range<std::uint16_t>{0, 65535}, anded, 7, i));
    EXPECT_NEAR(std::ldexp(set / 16 / draws, anded), 1, 0.02);
  }
  const scaled_to_range<double> whole_range{std::numeric_limits<double>::lowest(), std::numeric_limits<double>::max()};
  EXPECT_TRUE(std::isfinite(and_of_draws(whole_range, 1, 7, 0)));
  EXPECT_EQ(and_of_draws(whole_range, 0, 7, 0), and_of_draws(whole_range, 0, 7, 1));
  const std::vector<double> items = draw(scaled_to_range<int>{-1, 2});
  EXPECT_EQ(std::set(items.begin(), items.end()), (std::set<double>{-1, 0, 1, 2}));
}

// NVIDIA's data sheet for the A100 has 19.5, 9.7, 78, 156 and 312 TFLOP/s.
TEST(peaks, match_the_data_sheet_of_an_a100) {
  const std::map<std::string, double> published{
      {"F32", 19.5}, {"F64", 9.7}, {"F16", 78}, {"TF32 tensor", 156}, {"F16 tensor", 312}};
  const std::map<std::string, double> peaks = peak_flops(80, 108, 1.41e9);
  ASSERT_EQ(peaks.size(), published.size());
  for (const auto& [name, tera] : published) EXPECT_NEAR(peaks.at(name) / 1e12 / tera, 1, 0.005) << name;
  EXPECT_TRUE(peak_flops(999, 108, 1.41e9).empty());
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
