#include "timing/stopping.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "statistics/paired.hpp"

namespace lockstep::detail {

using harness::stopping;

void entropy_criterion::add(std::int64_t ns) {
  constexpr std::size_t window = 299;
  constexpr double most_degrees = 0.048;
  constexpr double least_fit = 0.36;

  const auto bits = [](double count) { return count > 0 ? count * std::log2(count) : 0; };
  double& count = counts_[ns];
  count_bits_ += bits(count + 1) - bits(count);
  ++count;
  ++samples_;
  window_.push_back(std::log2(samples_) - count_bits_ / samples_);
  if (window_.size() > window) window_.pop_front();
  if (has_levelled_ || window_.size() < window || std::fmod(samples_, 2) != 0) return;

  const double mean = std::accumulate(window_.begin(), window_.end(), 0.0) / window;
  double xx = 0;
  double xy = 0;
  double yy = 0;
  for (std::size_t i = 0; i < window; ++i) {
    const double x = static_cast<double>(i) - (window - 1) / 2.0;
    xx += x * x;
    xy += x * (window_[i] - mean);
    yy += (window_[i] - mean) * (window_[i] - mean);
  }
  const bool is_constant = counts_.size() == 1;
  has_levelled_ =
      is_constant || (std::atan(xy / xx) * 180 / std::numbers::pi <= most_degrees && xy * xy >= least_fit * xx * yy);
}

stopping_rule::stopping_rule(const sampling_budget& budget, const harness::trial& trial)
    : budget_(budget), limits_(trial.rounds.value_or(harness::round_limits{budget.least_rounds, budget.most_rounds})) {
  if (budget.stop == stopping::count) {
    limits_.least = limits_.most = budget.count;
  } else if (budget.stop != stopping::time) {
    limits_.most = most_rounds_ever;
  }
}

bool stopping_rule::is_precise(const samples& so_far) const {
  const auto suffices = [&](const estimate& figure, const std::vector<std::int64_t>& baseline) {
    return std::sqrt(figure.variance) <= margin_share(budget_.margin, std::exp(estimate_times(baseline).value)) / 4;
  };
  if (budget_.comparisons.empty()) {
    return std::ranges::all_of(so_far,
                               [&](const auto& one) { return suffices(estimate_times(*one.second), *one.second); });
  }
  return std::ranges::all_of(budget_.comparisons, [&](const harness::comparison& pair) {
    if (!so_far.contains(pair.baseline) || !so_far.contains(pair.contender)) return true;
    return suffices(estimate_ratios(*so_far.at(pair.baseline), *so_far.at(pair.contender)), *so_far.at(pair.baseline));
  });
}

bool stopping_rule::is_done(const samples& so_far, std::chrono::duration<double> spent) {
  ++rounds_;
  bool has_levelled = budget_.stop == stopping::entropy;
  if (budget_.stop == stopping::entropy) {
    for (const auto& [variant, times] : so_far) {
      entropies_[variant].add(times->back());
      has_levelled &= entropies_[variant].has_levelled();
    }
  }
  if (rounds_ >= limits_.most) return true;
  if (rounds_ < limits_.least) return false;
  if (has_levelled || spent >= budget_.per_row / budget_.caches.size()) return true;
  if (budget_.stop != stopping::precision || rounds_ < next_test_) return false;
  next_test_ = rounds_ + 1 + rounds_ / 4;  // each test sorts all the samples, so they get rarer
  return is_precise(so_far);
}

}  // namespace lockstep::detail
