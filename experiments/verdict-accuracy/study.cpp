// The verdicts themselves, where the right one is known: on identical code, and on a planted slowdown.
#include <lockstep/harness/checks.hpp>
#include <lockstep/harness/stopwatch.hpp>
#include <lockstep/harness/study.hpp>
#include <lockstep/harness/workloads.hpp>

#include <cmath>
#include <memory>
#include <numeric>
#include <random>

#include "common/copies/copies.hpp"
#include "common/rows.hpp"
#include "common/sorts/sorts.hpp"
#include "common/sums/oracles.hpp"

namespace lockstep::experiments::verdict_accuracy_study {
namespace {

// A sum of I32 items, or a sort of them.
struct problem {
  integer_arrays arrays;
  std::optional<sort_problem> sort;
  long long slowdown_cycles = 0;  // from the set-up
};

harness::variant first_copy(const std::string& name, const problem& row) {
  if (!row.sort) return first_sum(name, row.arrays, 0);
  return with_delay(lockstep_sort(name, *row.sort, sort_form::plain), 0);
}

harness::variant second_copy(const std::string& name, const problem& row, bool is_slowed) {
  const long long cycles = is_slowed ? row.slowdown_cycles : 0;
  return row.sort ? with_delay(second_sort(name, row.arrays), cycles) : second_sum(name, row.arrays, cycles);
}

const std::string first = "first copy", second = "second copy", slowed = "slowed copy";
const harness::variant_list<problem> variants{
    {first, first_copy}, {second, second_copy, false}, {slowed, second_copy, true}};

// Sizes the slowdown by timing the row, so that it is the same share on any GPU.
class calibration {
 public:
  long long slowdown_cycles(harness::workspace& memory, const harness::trial& trial, const problem& row) {
    const harness::variant timed = times_first_copy_ ? first_copy(first, row) : second_copy(second, row, false);
    const double us = watch_.median_us(memory, trial, timed);
    // Going by its time alone, a large row near 20 us would get 3% in one process and 10% in the next.
    const bool is_small = row.arrays.items < (row.sort ? 1 << 17 : 1 << 24);
    return std::llround(us * (is_small && us < 20 ? 0.1 : 0.03) * watch_.clock_mhz());
  }

 private:
  harness::stopwatch watch_;
  // The copy that runs first is loaded first, which changes its time. So each process picks one at random.
  bool times_first_copy_ = std::random_device{}() % 2 == 0;
};

harness::trial set_up_summed(harness::workspace& memory, integer_arrays& arrays) {
  auto* input = memory.buffer<std::uint32_t>("input", arrays.items);
  harness::fill_random_bits(input, arrays.items * sizeof *input, arrays.items, memory.stream());
  const std::vector<std::uint32_t> columns = column_sums(memory, input, arrays.items);
  const auto sum = static_cast<std::int32_t>(std::accumulate(columns.begin(), columns.end(), std::uint32_t{0}));
  arrays.input = reinterpret_cast<std::int32_t*>(input);
  arrays.output = memory.buffer<std::int32_t>("output", 1);
  return harness::expecting(memory, arrays.output, std::vector{sum});
}

harness::trial set_up(const std::shared_ptr<calibration>& calibrated, harness::workspace& memory, problem& row) {
  harness::trial trial = row.sort ? set_up_sort(memory, *row.sort) : set_up_summed(memory, row.arrays);
  if (row.sort) row.arrays = keys_of(*row.sort);
  row.slowdown_cycles = calibrated->slowdown_cycles(memory, trial, row);
  return trial;
}

using accuracy_study = harness::study_of<problem>;

// The largest come first, so that a process allocates each buffer once.
std::vector<accuracy_study::row> rows() {
  std::vector<accuracy_study::row> all;
  const auto add = [&](const char* operation, int power, const std::optional<sort_problem>& sort) {
    const std::int32_t items = 1 << power;
    all.push_back({.values = {operation, power_of_two(power)},
                   .work = {.items = items, .bytes = std::int64_t{items} * (sort ? 8 : 4)},
                   .problem = {{.items = items}, sort},
                   .quick = power % 8 == 4});
  };
  for (int power = 28; power >= 4; power -= power > 12 ? 1 : 2) add("sum", power, std::nullopt);
  for (const auto& [operation, entropy] :
       {std::pair{"sort, entropy 1.000", 1.0}, {"sort, entropy 0.544", 0.544}, {"sort, entropy 0.201", 0.201}}) {
    for (const int power : {26, 24, 22, 20, 18, 16, 12, 10, 8})
      add(operation, power, sort_problem{.key = key_type_named("I32"), .items = 1 << power, .entropy = entropy});
  }
  return all;
}

harness::study make_study() {
  using enum harness::verdict;
  const std::string identical = "identical code";
  const std::string planted = "the planted slowdown";
  constexpr int repeats = 15;
  constexpr int verdicts = 48 * repeats;
  return accuracy_study{
      .description =
          {.name = "verdict-accuracy",
           .question = "How often is a verdict right, on identical code and on a planted slowdown, and how often are "
                       "NVBench's?",
           .notes = {"The two copies are one source, compiled twice. In the slowed copy, one thread spins for "
                     "3% of the row's time, or 10% on small rows below 20 us. The sum does so before its last store. "
                     "Every copy of the sort ends in a kernel of one thread, so the slowed one has no more launches.",
                     "NVBench's rules judge this harness's samples, from processes that each time one copy. Two of "
                     "them get as much time as one repeat of the paired procedure. Every pairing of those processes "
                     "is judged, so these verdicts are not independent. The targets were set for an H200."},
           .axes = {"Operation", "Items"},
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
      .variants = variants,
      .set_up = std::bind_front(set_up, std::make_shared<calibration>()),
      .rows = rows(),
      .sampling = {.repeats = repeats, .runs_alone = 4}};
}

const harness::study_registration registration{make_study};

}  // namespace
}  // namespace lockstep::experiments::verdict_accuracy_study
