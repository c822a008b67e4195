// Top-k against CUB's, and against one reading of the keys.
#include <lockstep/harness/study.hpp>

#include <fmt/core.h>

#include <algorithm>

#include "sums/sums.hpp"
#include "top-k/problem.hpp"
#include "yardsticks.hpp"

namespace lockstep::experiments::top_k_study {
namespace {

const std::string cub = "CUB", ours = "lockstep", reading = "one reading";

harness::trial set_up(harness::workspace& memory, problem given, data kind) {
  harness::trial trial = set_up_buffers(memory, given, kind);
  harness::variant peer{.name = cub, .unavailable = "it takes one array, and no rows"};
  if (given.count == 1) peer = cub_top_k(cub, given);
  peer.check = make_unsorted_check(memory, given);
  harness::variant greatest = lockstep_max(reading, given);
  greatest.check = make_greatest_check(memory, given);
  trial.variants = {peer, lockstep_top_k(ours, given), greatest};
  trial.rounds = few_rounds_for(std::int64_t{given.count} * given.length);
  return trial;
}

harness::study make_study() {
  harness::study study{.libraries = {{"CUB", cub_version()}}};
  std::vector<std::string> arrays, large;
  const auto add = [&](const std::string& shape, problem given, data kind, const std::string& data_name) {
    const std::int64_t items = std::int64_t{given.count} * given.length;
    study.rows.push_back(
        {.description = {.values = {data_name, std::to_string(given.k), shape}, .items = items, .bytes = 4 * items},
         .set_up = [=](harness::workspace& memory) { return set_up(memory, given, kind); },
         .quick = given.k == 50 && kind == data::normal});
  };
  for (const std::int32_t k : {8, 50, 2048}) {
    for (const int power : {17, 20, 24, 28}) {
      if (k == 8) arrays.push_back(fmt::format("2^{}", power));
      add(fmt::format("2^{}", power), {1, 1 << power, k}, data::normal, "normal");
    }
    for (const auto& [count, length] :
         {std::pair{32, 1 << 17}, {256, 1 << 17}, {64, 1 << 20}, {16'384, 256}, {4096, 8192}}) {
      const std::string shape = fmt::format("{} x {}", count, length);
      if (k == 8 && count * length >= 1 << 25) large.push_back(shape);
      if (k <= length) add(shape, {count, length, k}, data::normal, "normal");
    }
  }
  for (const auto& [kind, name] : {std::pair{data::rising, "rising"}, {data::mostly_lowest, "mostly -inf"}}) {
    add("2^24", {1, 1 << 24, 50}, kind, name);
    add("256 x 131072", {256, 1 << 17, 50}, kind, name);
  }
  const harness::selection few{{"Data", {"normal"}}, {"k", {"8", "50"}}};
  const auto with_shapes = [](harness::selection chosen, const std::vector<std::string>& shapes) {
    chosen["Shape"] = shapes;
    return chosen;
  };
  study.description = {
      .name = "top-k",
      .question = "How much faster than CUB's is top-k, and how close does it come to one reading of the keys?",
      .notes = {"lockstep's results are sorted, and ties go to the lowest index. CUB's come in any order. The targets "
                "were set for an H200.",
                "One reading is lockstep's max of all the keys."},
      .axes = {"Data", "k", "Shape"},
      .variants = {cub, ours, reading},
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
