// The verdicts themselves, where the right one is known: on identical code, and on a planted slowdown.
#include <lockstep/harness/checks.hpp>
#include <lockstep/harness/study.hpp>
#include <lockstep/harness/workloads.hpp>

#include <fmt/core.h>

#include <cmath>
#include <memory>
#include <numeric>
#include <random>

#include "copies/copies.hpp"
#include "sorts/sorts.hpp"
#include "statistics/medians.hpp"
#include "sums/oracles.hpp"
#include "timing/cold_stopwatch.hpp"

namespace lockstep::experiments::verdict_accuracy_study {
namespace {

const std::string first = "first copy";
const std::string second = "second copy";
const std::string slowed = "slowed copy";

int attribute(cudaDeviceAttr which) {
  int value = 0;
  harness::throw_on_error(cudaDeviceGetAttribute(&value, which, 0));
  return value;
}

// Sizes the slowdown by timing the row, so that it is the same share on any GPU. That loads a copy's code before the
// harness can draw the order, so the copy is drawn here.
class planter {
 public:
  long long cycles_for(const harness::trial& trial, harness::workspace& memory, bool is_small) {
    const harness::variant& variant = trial.variants.at(copy_);
    if (!watch_) watch_ = std::make_unique<detail::cold_stopwatch>(attribute(cudaDevAttrL2CacheSize));
    watch_->use_scratch(memory.bytes("the planter's scratch", variant.scratch_bytes));
    harness::throw_on_error(cudaStreamSynchronize(memory.stream()));
    watch_->run_once(trial, variant);

    std::vector<double> times(3);
    for (double& us : times)
      us = static_cast<double>(watch_->time(trial, variant, harness::cache::nvbench).gpu_ns) / 1000;
    const double us = detail::median(times).value_or(0);
    // By its time alone, a large row near 20 us would get 3% in one process and 10% in the next.
    return std::llround(us * (is_small && us < 20 ? 0.1 : 0.03) * watch_->clock_mhz());
  }

 private:
  std::unique_ptr<detail::cold_stopwatch> watch_;
  std::size_t copy_ = std::random_device{}() % 2;
};

harness::trial set_up_sum(harness::workspace& memory, std::int32_t items, planter& plant) {
  auto* input = memory.buffer<std::uint32_t>("input", items);
  harness::fill_random_bits(input, items * sizeof *input, items, memory.stream());
  const std::vector<std::uint32_t> columns = column_sums(memory, input, items);
  const auto sum = static_cast<std::int32_t>(std::accumulate(columns.begin(), columns.end(), std::uint32_t{0}));

  const integer_problem problem{reinterpret_cast<std::int32_t*>(input), memory.buffer<std::int32_t>("output", 1),
                                items};
  harness::trial trial = harness::expecting(memory, problem.output, std::vector{sum});
  trial.variants = {first_sum(first, problem, 0), second_sum(second, problem, 0)};
  trial.variants.push_back(second_sum(slowed, problem, plant.cycles_for(trial, memory, items < 1 << 24)));
  return trial;
}

harness::trial set_up_keys(harness::workspace& memory, std::int32_t items, double entropy, planter& plant) {
  sort_problem problem{.key = key_type_named("I32"), .items = items, .capacity = items};
  harness::trial trial = set_up_sort(memory, problem, key_data::random_bits, entropy);
  const integer_problem keys{static_cast<const std::int32_t*>(problem.keys),
                             static_cast<std::int32_t*>(problem.sorted_keys), items};
  trial.variants = {with_tail(lockstep_sort_keys(first, problem, our_call::plain), 0),
                    with_tail(second_sort(second, keys), 0)};
  trial.variants.push_back(with_tail(second_sort(slowed, keys), plant.cycles_for(trial, memory, items < 1 << 17)));
  return trial;
}

// The largest come first, so that a process allocates each buffer once.
std::vector<harness::row> rows() {
  const auto plant = std::make_shared<planter>();
  std::vector<harness::row> all;
  const auto add = [&](const char* operation, int power, int bytes_per_item, auto set_up) {
    const std::int32_t items = 1 << power;
    all.push_back({.description = {.values = {operation, fmt::format("2^{}", power)},
                                   .items = items,
                                   .bytes = std::int64_t{items} * bytes_per_item},
                   .set_up = [=](harness::workspace& memory) { return set_up(memory, items, *plant); },
                   .quick = power % 8 == 4});
  };
  for (int power = 28; power >= 4; power -= power > 12 ? 1 : 2) add("sum", power, 4, set_up_sum);
  for (const auto& [operation, entropy] :
       {std::pair{"sort, entropy 1.000", 1.0}, {"sort, entropy 0.544", 0.544}, {"sort, entropy 0.201", 0.201}}) {
    for (const int power : {26, 24, 22, 20, 18, 16, 12, 10, 8}) {
      add(operation, power, 8, [bits = entropy](harness::workspace& memory, std::int32_t items, planter& sizer) {
        return set_up_keys(memory, items, bits, sizer);
      });
    }
  }
  return all;
}

harness::study make_study() {
  using enum harness::verdict;
  const std::string identical = "identical code";
  const std::string planted = "the planted slowdown";
  constexpr int repeats = 15;
  constexpr int verdicts = 48 * repeats;
  return {
      .description =
          {.name = "verdict-accuracy",
           .question = "How often is a verdict right, on identical code and on a planted slowdown, and how often are "
                       "NVBench's?",
           .notes = {"The two copies are one source, compiled twice. In the slowed copy, one thread counts cycles for "
                     "3% of the row's time, or 10% on small rows below 20 us. The sum does so before its last store. "
                     "Every copy of the sort ends in a kernel of one thread, so the slowed one has no more launches.",
                     "NVBench's rules judge this harness's samples, from processes that each time one copy. Two of "
                     "them get as much time as one repeat of the paired procedure. Every pairing of those processes "
                     "is judged, so these verdicts are not independent. The targets were set for an H200."},
           .axes = {"Operation", "Items"},
           .variants = {first, second, slowed},
           .comparisons = {{identical, first, second}, {planted, first, slowed}},
           .figures = {{.title = "Speed-up over the first copy, from all repeats",
                        .shows = harness::quantity::ratio,
                        .panels = {"Operation"}}},
           .verdict_targets =
               {{.name = "false alarms",
                 .comparison = identical,
                 .counted = {fast, slow},
                 .most = 0.003,
                 .verdicts = verdicts},
                {.name = "undecided", .comparison = identical, .counted = {unsure}, .most = 0.05, .verdicts = verdicts},
                {.name = "found", .comparison = planted, .counted = {slow}, .least = 0.95, .verdicts = verdicts},
                {.name = "reversed", .comparison = planted, .counted = {fast}, .most = 0, .verdicts = verdicts}},
           .most_seconds_per_row = 0.3},
      .rows = rows(),
      .sampling = {.repeats = repeats, .runs_alone = 4}};
}

const harness::study_registration registration{make_study};

}  // namespace
}  // namespace lockstep::experiments::verdict_accuracy_study
