#include "timing/rounds.hpp"

#include <cmath>
#include <stdexcept>
#include <utility>
#include <vector>

#include "statistics/medians.hpp"
#include "workloads/distributions.hpp"

namespace lockstep::detail {
namespace {

struct entrant {
  const harness::variant* variant;
  variant_samples samples;
  std::vector<double> host_ns;
  std::int64_t last_ns = 0;
};

// The untimed launch also loads the variant's kernels, which would otherwise wait for a held stream.
variant_samples qualify(const harness::trial& trial, const harness::variant& variant, stopwatch& watch) {
  if (!variant.unavailable.empty()) return {.result = outcome::unavailable, .reason = variant.unavailable};
  const harness::output_check& check = variant.check ? variant.check : trial.check;
  if (!check) throw std::logic_error("variant \"" + variant.name + "\" has no check of its output");
  try {
    watch.run_once(trial, variant);
  } catch (const std::runtime_error& error) {
    return {.result = outcome::failed, .reason = error.what()};
  }
  if (const auto fault = check()) return {.result = outcome::wrong, .reason = *fault};
  return {};
}

// Not std::shuffle, whose order for a seed differs between standard libraries.
void shuffle(std::vector<entrant>& entrants, std::uint64_t seed) {
  for (std::uint32_t left = entrants.size(); left > 1; --left) {
    std::swap(entrants[left - 1], entrants[random_below(random_word(seed, left), left)]);
  }
}

void take_sample(const harness::trial& trial, entrant& next, stopwatch& watch, flush mode, bool keep) {
  if (next.samples.result != outcome::timed) return;
  try {
    // Some launches leave the next one a microsecond slower, flush or no flush. Where that would show, a variant
    // follows a launch of its own, as it does under NVBench, and pays only for what it leaves behind itself.
    constexpr std::int64_t shows_below_ns = 200'000;
    if (next.last_ns < shows_below_ns) watch.run_once(trial, *next.variant);
    const sample taken = watch.time(trial, *next.variant, mode);
    next.last_ns = taken.gpu_ns;
    if (!keep) return;
    next.samples.ns[name_of(mode)].push_back(taken.gpu_ns);
    next.host_ns.push_back(static_cast<double>(taken.host_ns));
  } catch (const std::runtime_error& error) {
    next.samples = {.result = outcome::failed, .reason = error.what()};
  }
}

}  // namespace

std::map<std::string, variant_samples> sample_variants(const harness::trial& trial, stopwatch& watch,
                                                       const sampling_budget& budget, std::uint64_t seed) {
  std::vector<entrant> entrants;
  for (const harness::variant& variant : trial.variants) entrants.push_back({&variant, qualify(trial, variant, watch)});

  // One flush after the other, because what a flush leaves in the cache depends on the sample before it.
  // For the same reason round 0 is not kept.
  const harness::round_limits limits =
      trial.rounds.value_or(harness::round_limits{budget.least_rounds, budget.most_rounds});
  std::uint64_t shuffles = 0;
  for (const flush mode : {flush::nvbench, flush::clean}) {
    const auto deadline = watch.now() + budget.per_row / 2;
    for (int round = limits.discards_first ? 0 : 1; round <= limits.most; ++round) {
      if (round > limits.least && watch.now() >= deadline) break;
      shuffle(entrants, random_word(seed, shuffles++));
      for (entrant& next : entrants) take_sample(trial, next, watch, mode, round > 0);
    }
  }

  std::map<std::string, variant_samples> by_name;
  for (entrant& done : entrants) {
    if (done.samples.result == outcome::timed) done.samples.host_ns = std::llround(median(done.host_ns).value_or(0));
    if (!by_name.emplace(done.variant->name, std::move(done.samples)).second) {
      throw std::logic_error("two variants are named \"" + done.variant->name + "\"");
    }
  }
  return by_name;
}

}  // namespace lockstep::detail
