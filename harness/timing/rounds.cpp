#include "timing/rounds.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>
#include <vector>

#include "statistics/medians.hpp"
#include "timing/distributions.hpp"

namespace lockstep::detail {
namespace {

struct sampled_variant {
  const harness::variant* variant;
  variant_samples samples;
  std::vector<double> host_ns;
  sample last;

  [[nodiscard]] bool is_running() const { return samples.result == outcome::timed; }
};

// Not std::shuffle, whose order for a seed differs between standard libraries.
void shuffle(std::vector<sampled_variant>& sampled_variants, std::uint64_t seed) {
  for (std::uint32_t left = sampled_variants.size(); left > 1; --left) {
    std::swap(sampled_variants[left - 1], sampled_variants[random_below(random_word(seed, left), left)]);
  }
}

void take_sample(const harness::trial& trial, sampled_variant& next, stopwatch& watch, flush mode) {
  if (!next.is_running()) return;
  try {
    // With or without a flush, a kernel takes up to 4 us longer after another kernel than after itself. So a short or
    // hot variant first gets an untimed launch, and follows itself as it does under NVBench.
    constexpr std::int64_t short_launch_ns = 2'000'000;
    const bool needs_warm_up = mode == flush::hot || next.last.gpu_ns < short_launch_ns;
    if (needs_warm_up && trial.variants.size() > 1) watch.run_once(trial, *next.variant);
    next.last = watch.time(trial, *next.variant, mode);
  } catch (const std::runtime_error& error) {
    next.samples = {.result = outcome::failed, .reason = error.what()};
  }
}

stopping_rule::samples keep_round(std::vector<sampled_variant>& sampled_variants, flush mode) {
  stopping_rule::samples so_far;
  for (sampled_variant& one : sampled_variants) {
    if (!one.is_running()) continue;
    std::vector<std::int64_t>& times = one.samples.ns[name_of(mode)];
    times.push_back(one.last.gpu_ns);
    one.host_ns.push_back(static_cast<double>(one.last.host_ns));
    so_far[one.variant->name] = &times;
  }
  return so_far;
}

}  // namespace

// This untimed launch also loads the variant's kernels. Lazy loading synchronises, so it would hang behind the timer's
// blocking kernel.
variant_samples check_variant(const harness::trial& trial, const harness::variant& variant, launcher& runner) {
  if (!variant.unavailable.empty()) return {.result = outcome::unavailable, .reason = variant.unavailable};
  const harness::output_check& check = variant.check ? variant.check : trial.check;
  if (!check) throw std::logic_error("variant \"" + variant.name + "\" has no check of its output");
  try {
    runner.run_once(trial, variant);
  } catch (const std::runtime_error& error) {
    return {.result = outcome::failed, .reason = error.what()};
  }
  if (const auto fault = check()) return {.result = outcome::wrong, .reason = *fault};
  return {};
}

bool clock_guard::dropped_during_round(double mhz) {
  constexpr double least_share = 0.9;
  constexpr int most_in_a_row = 8;
  if (drops_in_a_row_ == most_in_a_row || usual_ == 0) usual_ = last_ = mhz;
  const bool is_low = std::min(std::exchange(last_, mhz), mhz) < least_share * usual_;
  usual_ = std::max(usual_, mhz);
  drops_in_a_row_ = is_low ? drops_in_a_row_ + 1 : 0;
  return is_low;
}

measurement sample_variants(const harness::trial& trial, stopwatch& watch, clock_guard& clock,
                            const sampling_budget& budget, std::uint64_t seed) {
  std::vector<sampled_variant> sampled_variants;
  for (const harness::variant& variant : trial.variants) sampled_variants.push_back({&variant});
  // CUDA loads a kernel when it is first launched, and where its code lies changes its time.
  shuffle(sampled_variants, ~seed);
  for (sampled_variant& next : sampled_variants) next.samples = check_variant(trial, *next.variant, watch);

  // The cache modes are not interleaved, because what a flush leaves in the cache depends on the sample before it. For
  // the same reason each mode's first round is discarded.
  measurement taken;
  std::vector<double> clocks;
  std::uint64_t shuffles = 0;
  for (const flush mode : budget.caches) {
    stopping_rule rule(budget, trial);
    const auto started = watch.now();
    for (bool discards = rule.discards_first(); std::ranges::any_of(sampled_variants, &sampled_variant::is_running);
         discards = false) {
      shuffle(sampled_variants, random_word(seed, shuffles++));
      for (sampled_variant& next : sampled_variants) take_sample(trial, next, watch, mode);
      const double mhz = watch.clock_mhz();
      const bool has_dropped = clock.dropped_during_round(mhz);
      if (discards) continue;
      if (has_dropped) {
        ++taken.clock_drops;
        continue;
      }
      clocks.push_back(mhz);
      if (rule.is_done(keep_round(sampled_variants, mode), watch.now() - started)) break;
    }
  }
  taken.clock_mhz = std::llround(median(std::move(clocks)).value_or(0));

  for (sampled_variant& done : sampled_variants) {
    // A variant that keeps state may be right only the first time.
    if (done.is_running()) {
      done.samples.host_ns = std::llround(median(done.host_ns).value_or(0));
      done.samples.scratch_bytes = static_cast<std::int64_t>(done.variant->scratch_bytes);
      if (variant_samples again = check_variant(trial, *done.variant, watch); again.result != outcome::timed)
        done.samples = std::move(again);
    }
    if (!taken.variants.emplace(done.variant->name, std::move(done.samples)).second) {
      throw std::logic_error("two variants are named \"" + done.variant->name + "\"");
    }
  }
  return taken;
}

}  // namespace lockstep::detail
