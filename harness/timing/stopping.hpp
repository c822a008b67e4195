// When a row has been sampled enough. No rule looks at which variant is ahead, so stopping cannot favour one.
#pragma once

#include <lockstep/harness/study.hpp>

#include <chrono>
#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <vector>

#include "model/result.hpp"

namespace lockstep::detail {

inline constexpr int most_rounds_ever = 100'000;

struct sampling_budget {
  std::chrono::duration<double> per_row{0.08};  // shared between the cache modes
  int least_rounds = 9;
  int most_rounds = 49;  // when stopping by time
  std::vector<flush> caches{flush::nvbench, flush::clean};
  harness::stopping stop = harness::stopping::time;
  int count = 100;
  std::vector<harness::comparison> comparisons;  // whose ratios should be precise; without any, each variant's time
  harness::margin margin;
};

// NVBench's criterion: a line through the last 299 values of the samples' entropy is flat, and fits them.
class entropy_criterion {
 public:
  void add(std::int64_t ns);
  [[nodiscard]] bool has_levelled() const { return has_levelled_; }

 private:
  std::map<std::int64_t, double> counts_;
  double samples_ = 0;
  double count_bits_ = 0;  // the sum of count * log2(count)
  std::deque<double> window_;
  bool has_levelled_ = false;
};

// For one row under one cache mode.
class stopping_rule {
 public:
  // The samples so far of the variants that are still running, by name.
  using samples = std::map<std::string, const std::vector<std::int64_t>*>;

  stopping_rule(const sampling_budget& budget, const harness::trial& trial);

  [[nodiscard]] bool discards_first() const { return limits_.discards_first; }

  // Call it once after each round that is kept.
  bool is_done(const samples& so_far, std::chrono::duration<double> spent);

 private:
  [[nodiscard]] bool is_precise(const samples& so_far) const;

  const sampling_budget& budget_;
  harness::round_limits limits_;
  int rounds_ = 0;
  int next_test_ = 0;
  std::map<std::string, entropy_criterion> entropies_;
};

}  // namespace lockstep::detail
