// The statistics on seeded synthetic timings, where the truth is known: do they err as seldom as they claim?
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "statistics/paired.hpp"
#include "timing/distributions.hpp"

namespace lockstep::test {
namespace {

using namespace detail;

// Deviations are shares of the time.
struct weather {
  double between_processes = 0.002;  // of each variant by itself, so pairing does not remove it
  double between_allocations = 0.001;
  double between_samples = 0.01;
  double drift = 0;     // over a set-up
  double step = 0;      // at a random round, as when the clock changes
  double outliers = 0;  // the share of samples that take up to three times as long
  double unlike = 0;    // the deviation of the logarithm of a row's noisiness
};

const weather calm;
const weather stormy{.drift = 0.1, .step = 0.15, .outliers = 0.02, .unlike = 0.5};
const harness::comparison pair{"speed-up", "old", "new"};

class world {
 public:
  explicit world(const weather& kind) : kind_(kind) {}

  // A result with nothing measured yet, in which the contender takes `ratio` times as long.
  result make(std::size_t rows, double ratio) {
    ratio_ = ratio;
    noisiness_.clear();
    for (std::size_t row = 0; row < rows; ++row) noisiness_.push_back(std::exp(kind_.unlike * gauss()));
    return {.study = {.variants = {"old", "new"}, .comparisons = {pair}}, .rows = std::vector<row_result>(rows)};
  }

  void measure(result& contents, std::size_t row, std::size_t process) {
    constexpr int rounds = 16;
    const double noisiness = noisiness_[row];
    const double us = 30.0 * static_cast<double>(1 + row % 8) * (1 + 0.03 * gauss());
    const std::array of_process{gauss(), gauss()};
    for (int allocation = 0; allocation < 2; ++allocation) {
      const std::array of_allocation{gauss(), gauss()};
      const double steps_at = uniform() * 2 * rounds;
      std::array<std::vector<std::int64_t>, 2> times;
      for (int turn = 0, first = 0; turn < 2 * rounds; ++turn) {
        if (turn % 2 == 0) first = uniform() < 0.5 ? 0 : 1;
        const int side = (turn + first) % 2;
        const double own = kind_.between_processes * of_process[side] +
                           kind_.between_allocations * of_allocation[side] + kind_.between_samples * gauss();
        const double shared = kind_.drift * turn / (2 * rounds) + (turn > steps_at ? kind_.step : 0);
        const double outlier = uniform() < kind_.outliers ? 1 + 2 * uniform() : 1;
        const double time = us * (side == 1 ? ratio_ : 1) * std::exp(noisiness * own + shared) * outlier;
        times[side].push_back(32 * std::llround(time * 1000 / 32));
      }
      measurement& taken = contents.rows[row].measurements.emplace_back();
      taken.run = process;
      taken.variants["old"].ns["nvbench"] = std::move(times[0]);
      taken.variants["new"].ns["nvbench"] = std::move(times[1]);
    }
  }

  double gauss() { return normal<double>{}(random_word(7, drawn_++)); }

 private:
  double uniform() { return static_cast<double>(random_word(7, drawn_++) >> 11) * 0x1p-53; }

  weather kind_;
  double ratio_ = 1;
  std::vector<double> noisiness_;
  std::uint64_t drawn_ = 0;
};

struct plan {
  std::size_t families;
  std::size_t rows;
  std::size_t processes;
  std::size_t most_processes = 0;  // for rows that are still inconclusive
};

struct score {
  double covered = 0;
  std::map<verdict, double> said;  // as shares of the rows
  double families_flagged = 0;
};

score play(const weather& kind, double ratio, const plan& how) {
  world gpu(kind);
  score total;
  const double each = 1 / static_cast<double>(how.families * how.rows);
  for (std::size_t family = 0; family < how.families; ++family) {
    result contents = gpu.make(how.rows, ratio);
    std::vector<std::optional<row_verdict>> row_verdicts(how.rows);
    for (std::size_t process = 0; process < std::max(how.processes, how.most_processes); ++process) {
      for (std::size_t row = 0; row < how.rows; ++row) {
        if (!row_verdicts[row] || !row_verdicts[row]->is_conclusive) gpu.measure(contents, row, process);
      }
      if (process + 1 >= how.processes) row_verdicts = paired_verdicts(contents, pair, flush::nvbench);
    }
    bool flagged = false;
    for (const std::optional<row_verdict>& given : row_verdicts) {
      total.covered += given->low <= ratio && ratio <= given->high ? each : 0;
      total.said[given->said] += each;
      flagged |= given->said == verdict::fast || given->said == verdict::slow;
    }
    total.families_flagged += flagged ? 1 / static_cast<double>(how.families) : 0;
  }
  return total;
}

// Over 1,200 rows, a share of 95% has a deviation of 0.6%. The upper limit rules out intervals that say nothing.
TEST(intervals, cover_as_often_as_they_claim) {
  const weather by_process{.between_processes = 0.02, .between_samples = 0.002, .unlike = 1};
  const weather by_allocation{.between_processes = 0, .between_allocations = 0.02};
  for (const weather& kind : {calm, stormy, by_process, by_allocation}) {
    for (const plan& how : {plan{25, 48, 3}, plan{1200, 1, 4}}) {
      const double covered = play(kind, 1.3, how).covered;
      EXPECT_GT(covered, 0.935) << how.rows << " rows, drift " << kind.drift;
      EXPECT_LT(covered, 0.995) << how.rows << " rows, drift " << kind.drift;
    }
  }
}

TEST(intervals, still_cover_when_rows_stop_early) { EXPECT_GT(play(stormy, 1, {25, 48, 3, 8}).covered, 0.935); }

TEST(verdicts, call_identical_code_same_and_a_planted_change_by_its_name) {
  const plan how{10, 48, 4, 10};
  score identical = play(stormy, 1, how);
  EXPECT_EQ(identical.families_flagged, 0);
  EXPECT_GT(identical.said[verdict::same], 0.85);
  EXPECT_GT(play(stormy, 1.03, how).said[verdict::slow], 0.95);
  EXPECT_GT(play(stormy, 0.97, how).said[verdict::fast], 0.95);
}

// A change just inside the margin is the hardest case. Without a correction, half of these families would be flagged.
TEST(verdicts, are_corrected_for_the_number_of_rows) {
  EXPECT_LE(play(calm, 1.00999, {60, 32, 3}).families_flagged, 0.07);
}

TEST(verdicts, seldom_call_same_what_is_just_beyond_the_margin) {
  EXPECT_LT(play(calm, 1.0101, {600, 1, 4, 8}).said[verdict::same], 0.04);
}

TEST(verdicts, never_call_one_process_same) {
  EXPECT_NEAR(play(calm, 1, {1, 48, 1}).said[verdict::unsure], 1, 1e-9);
  EXPECT_NEAR(play(calm, 1.3, {1, 48, 1}).said[verdict::slow], 1, 1e-9);
}

TEST(intervals, of_unpaired_runs_cover_when_one_side_is_noisier) {
  world gpu(calm);
  int covered = 0;
  for (int family = 0; family < 50; ++family) {
    std::vector<evidence> rows;
    for (int row = 0; row < 40; ++row) {
      std::vector<estimate> baseline(5);
      std::vector<estimate> contender(3);
      for (estimate& run : baseline) run = {std::log(100) + 0.002 * gpu.gauss(), 1e-8, 500};
      for (estimate& run : contender) run = {std::log(120) + (row % 2 == 0 ? 0.002 : 0.01) * gpu.gauss(), 1e-8, 500};
      rows.push_back(unpaired_evidence(baseline, contender, {}, timed_on::gpu));
    }
    for (const row_verdict& given : judge_rows(rows)) covered += given.low <= 1.2 && 1.2 <= given.high ? 1 : 0;
  }
  EXPECT_GT(covered / 2000.0, 0.935);
  EXPECT_LT(covered / 2000.0, 0.995);
}

row_verdict rule_on_runs(const std::vector<double>& changes, double baseline_us) {
  std::vector<estimate> runs;
  for (const double change : changes) runs.push_back({std::log1p(change), 1e-10, 20});
  const evidence row = paired_evidence(runs, baseline_us, {});
  return judge_rows({&row, 1})[0];
}

TEST(verdicts, have_a_margin_of_one_percent_or_a_fifth_of_a_microsecond) {
  EXPECT_EQ(rule_on_runs({0.009, 0.009, 0.009}, 100).said, verdict::same);
  EXPECT_EQ(rule_on_runs({0.011, 0.011, 0.011}, 100).said, verdict::slow);
  EXPECT_EQ(rule_on_runs({-0.049, -0.049, -0.049}, 4).said, verdict::same);
  EXPECT_EQ(rule_on_runs({-0.051, -0.051, -0.051}, 4).said, verdict::fast);
  EXPECT_EQ(rule_on_runs({-0.5, -0.5, -0.5}, 0.1).said, verdict::same);
}

TEST(verdicts, say_how_many_more_samples_would_settle_them) {
  // A deviation of 1%, and 1% from the margin: the interval's reach, t / sqrt(n), falls below 1 at 7 runs.
  const row_verdict given = rule_on_runs({0.01, 0.02, 0.03}, 100);
  EXPECT_EQ(given.why, "the runs disagree; about 4 more processes (80 samples) would settle it");
  EXPECT_NEAR(given.high - given.ratio, 4.303 * 0.01 / std::sqrt(3), 5e-4);
  EXPECT_EQ(rule_on_runs({0.0, 0.01, 0.02}, 100).more_runs, 0U);
}

TEST(verdicts, are_settled_by_as_many_unpaired_runs_as_they_ask_for) {
  const std::vector<estimate> baseline{{4.99}, {5.01}}, contender{{5.04}, {5.06}};
  evidence row = unpaired_evidence(baseline, contender, {}, timed_on::gpu);
  const std::size_t more = judge_rows({&row, 1})[0].more_runs;
  ASSERT_GT(more, 0U);
  row.runs += more;
  row.degrees = static_cast<double>(row.runs - 1);
  row.weight = 2.0 / static_cast<double>(row.runs);
  EXPECT_EQ(judge_rows({&row, 1})[0].said, verdict::slow);
}

}  // namespace
}  // namespace lockstep::test
