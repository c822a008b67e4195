// Top-k against CUB's, and against reading the keys once.
#include <lockstep/harness/study.hpp>

#include <fmt/core.h>

#include <algorithm>

#include "common/peer.hpp"
#include "common/rows.hpp"
#include "top-k/problem.hpp"

namespace lockstep::experiments::top_k_study {
namespace {

harness::trial set_up(harness::workspace& memory, problem& given) {
  harness::trial trial = set_up_buffers(memory, given);
  trial.rounds = few_rounds_for(std::int64_t{given.count} * given.length);
  return trial;
}

harness::variant unsorted_top_k(const std::string& name, const problem& given, harness::workspace& memory) {
  if (given.count != 1) return {.name = name, .unavailable = "it takes one array, and no rows"};
  harness::variant made = cub_top_k(name, given);
  made.check = make_unsorted_check(memory, given);
  return made;
}

harness::variant read_once(const std::string& name, const problem& given, harness::workspace& memory) {
  harness::variant made = lockstep_max(name, given);
  made.check = make_greatest_check(memory, given);
  return made;
}

const std::string cub = "CUB", ours = "lockstep", reading = "one reading";
const harness::variant_list<problem> variants{{cub, unsorted_top_k}, {ours, lockstep_top_k}, {reading, read_once}};

harness::study make_study() {
  harness::study_of<problem> study{.variants = variants, .set_up = set_up, .libraries = {{"CUB", cub_version()}}};
  std::vector<std::string> arrays, large;
  const auto add = [&](const std::string& data_name, const std::string& shape, const problem& given) {
    const std::int64_t items = std::int64_t{given.count} * given.length;
    study.rows.push_back({.values = {data_name, std::to_string(given.k), shape},
                          .work = {.items = items, .bytes = 4 * items},
                          .problem = given,
                          .quick = given.k == 50 && given.kind == data::normal});
  };
  for (const std::int32_t k : {8, 50, 2048}) {
    for (const int power : {17, 20, 24, 28}) {
      if (k == 8) arrays.push_back(power_of_two(power));
      add("normal", power_of_two(power), {1, 1 << power, k});
    }
    for (const auto& [count, length] :
         {std::pair{32, 1 << 17}, {256, 1 << 17}, {64, 1 << 20}, {16'384, 256}, {4096, 8192}}) {
      const std::string shape = fmt::format("{} x {}", count, length);
      if (k == 8 && count * length >= 1 << 25) large.push_back(shape);
      if (k <= length) add("normal", shape, {count, length, k});
    }
  }
  for (const auto& [kind, name] : {std::pair{data::rising, "rising"}, {data::mostly_lowest, "mostly -inf"}}) {
    add(name, "2^24", {1, 1 << 24, 50, kind});
    add(name, "256 x 131072", {256, 1 << 17, 50, kind});
  }
  const harness::selection few{{"Data", {"normal"}}, {"k", {"8", "50"}}};
  const auto with_shapes = [](harness::selection chosen, const std::vector<std::string>& shapes) {
    chosen["Shape"] = shapes;
    return chosen;
  };
  study.description = {
      .name = "top-k",
      .question =
          "How much faster is lockstep's top-k than CUB's, and how close does it come to reading the keys once?",
      .notes = {"lockstep's results are sorted, and ties go to the lowest index. CUB's come in any order. The targets "
                "were set for an H200.",
                "One reading is lockstep's max of all the keys."},
      .axes = {"Data", "k", "Shape"},
      .comparisons = {{"speed-up", cub, ours}, {"share of one reading", reading, ours}},
      .answer_by = "k",
      .targets = {{.name = "one array, k up to 50",
                   .baseline = cub,
                   .contender = ours,
                   .where = with_shapes(few, arrays),
                   .mean = 1.6,
                   .floor = 1.1},
                  {.name = "one array, k = 2,048",
                   .baseline = cub,
                   .contender = ours,
                   .where = with_shapes({{"k", {"2048"}}}, arrays),
                   .mean = 1.6,
                   .floor = 1.1},
                  {.name = "rows of 2^25 items or more, against one reading",
                   .baseline = reading,
                   .contender = ours,
                   .where = with_shapes(few, large),
                   .floor = 1 / 1.5}},
      .figures = {{.title = "Time", .panels = {"Data", "k"}}}};
  return study;
}

const harness::study_registration registration{make_study};

}  // namespace
}  // namespace lockstep::experiments::top_k_study
