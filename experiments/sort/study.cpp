// The sort against CUB's, over types, entropies and sizes.
#include <lockstep/harness/study.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "common/peer.hpp"
#include "common/rows.hpp"
#include "common/sorts/sorts.hpp"

namespace lockstep::experiments::sort_study {
namespace {

using names = std::vector<std::string>;

const std::string cub = "CUB", ours = "lockstep", ours_deferred = "lockstep deferred";
const harness::variant_list<sort_problem> variants{
    {cub, cub_sort}, {ours, lockstep_sort, sort_form::plain}, {ours_deferred, lockstep_sort, sort_form::deferred}};

struct data_set {
  std::string name;
  key_data kind = key_data::random_bits;
  double entropy = 1;
  std::int32_t least_capacity = 0;
};

const data_set entropies[] = {
    {"entropy 1.000"}, {.name = "entropy 0.544", .entropy = 0.544}, {.name = "entropy 0.201", .entropy = 0.201}};
const data_set normal{"normal", key_data::normal};
const data_set cub_benchmark{"CUB's benchmark", key_data::cub_benchmark};
const data_set large_capacity{.name = "capacity 2^26", .least_capacity = 1 << 26};

const names key_names{"I8", "I16", "I32", "U32", "I64", "I128", "F32", "F64"};
const std::pair<std::string, std::size_t> pair_types[] = {{"I8", 4},   {"I16", 4}, {"I32", 4}, {"I32", 8},
                                                          {"I32", 16}, {"I64", 4}, {"I64", 8}, {"I64", 16}};
const names no_value{"none"};
const names any_value{"4 B", "8 B", "16 B"};
const names in_the_means{entropies[0].name, entropies[1].name, entropies[2].name, normal.name};

harness::trial set_up(harness::workspace& memory, sort_problem& problem) {
  skip_unless_built(problem);
  harness::trial trial = set_up_sort(memory, problem);
  trial.rounds = few_rounds_for(problem.items);
  return trial;
}

using study_row = harness::study_of<sort_problem>::row;

void add_rows(std::vector<study_row>& rows, const std::string& key_name, std::size_t value_bytes) {
  const key_type key = key_type_named(key_name);
  const std::string value_name = value_bytes == 0 ? no_value[0] : fmt::format("{} B", value_bytes);
  const auto add = [&](const data_set& data, std::initializer_list<int> powers) {
    for (const int power : powers) {
      const sort_problem problem{.key = key,
                                 .value_bytes = value_bytes,
                                 .items = 1 << power,
                                 .capacity = std::max(1 << power, data.least_capacity),
                                 .data = data.kind,
                                 .entropy = data.entropy};
      rows.push_back({.values = {key_name, value_name, data.name, power_of_two(power)},
                      .work = problem.work(),
                      .problem = problem,
                      .quick = is_always_built(problem)});
    }
  };
  for (const data_set& data : entropies) add(data, {12, 16, 20, 24, 28});
  if (key.kind == key_kind::floating) add(normal, {12, 16, 20, 24, 28});
  if (key.kind != key_kind::unsigned_integer && (value_bytes == 0 || value_bytes == key.bytes)) {
    add(cub_benchmark, {16, 20, 24, 28});
  }
  add(large_capacity, {16});
}

// The headline means, over the three entropies.
std::vector<harness::target> headline_targets() {
  std::vector<harness::target> all{{.name = "headline: every row", .baseline = cub, .contender = ours, .floor = 1.0}};
  const auto add = [&](const std::string& name, const harness::selection& where, double mean) {
    all.push_back({.name = "headline: " + name, .baseline = cub, .contender = ours, .where = where, .mean = mean});
  };
  const auto add_means = [&](const std::string& name, const std::string& key, const names& values, double mean,
                             double of_large = 0) {
    harness::selection where{
        {"Key", {key}}, {"Value", values}, {"Data", {entropies[0].name, entropies[1].name, entropies[2].name}}};
    where["Items"] = {"2^16", "2^20", "2^24", "2^28"};
    add(name + ", from 2^16", where, mean);
    where["Items"] = {"2^24", "2^28"};
    add(name + ", from 2^24", where, std::max(mean, of_large));
  };
  for (const std::string& key : key_names) {
    const std::size_t bytes = key_type_named(key).bytes;
    add_means(key + " keys", key, no_value, bytes <= 2 ? 3.0 : bytes == 4 ? 1.8 : 2.5);
  }
  add_means("I32 pairs", "I32", any_value, 1.4, 1.55);
  add_means("I64 pairs", "I64", any_value, 2.0, 2.2);
  for (const auto& [key, mean] : {std::pair<std::string, double>{"I32", 2.2}, {"I64", 3.3}}) {
    add("uniform " + key + " at 2^28",
        {{"Key", {key}}, {"Value", no_value}, {"Data", {entropies[0].name}}, {"Items", {"2^28"}}}, mean);
  }
  return all;
}

std::vector<harness::target> targets() {
  std::vector<harness::target> all{
      {.name = "keys, every row", .baseline = cub, .contender = ours, .where = {{"Value", no_value}}, .floor = 1.0},
      {.name = "pairs, every row", .baseline = cub, .contender = ours, .where = {{"Value", any_value}}, .floor = 0.97}};

  const auto add_means = [&](const std::string& name, harness::selection where, double mean) {
    where["Data"] = in_the_means;
    for (const auto& [range, sizes] :
         {std::pair{"up to 2^20", names{"2^12", "2^16", "2^20"}}, std::pair{"from 2^24", names{"2^24", "2^28"}}}) {
      where["Items"] = sizes;
      all.push_back({.name = name + ", " + range, .baseline = cub, .contender = ours, .where = where, .mean = mean});
    }
  };
  for (const std::string& key : key_names) {
    add_means(key + " keys", {{"Key", {key}}, {"Value", no_value}}, key_type_named(key).bytes <= 4 ? 1.35 : 1.2);
  }
  add_means("pairs", {{"Value", any_value}}, 1.1);
  std::ranges::copy(headline_targets(), std::back_inserter(all));

  names capacity_is_count = in_the_means;
  capacity_is_count.push_back(cub_benchmark.name);
  all.push_back({.name = "our deferred against our immediate, capacity equal to the count",
                 .baseline = ours,
                 .contender = ours_deferred,
                 .where = {{"Data", capacity_is_count}},
                 .floor = 1 / 1.05,
                 .extra_us = 3});
  all.push_back({.name = "our deferred against our immediate, 2^16 items with capacity 2^26",
                 .baseline = ours,
                 .contender = ours_deferred,
                 .where = {{"Data", {large_capacity.name}}},
                 .floor = 0.5});
  return all;
}

std::vector<harness::figure> figures() {
  names with_cub_benchmark = in_the_means;
  with_cub_benchmark.push_back(cub_benchmark.name);
  return {{.title = "Speed-up over CUB, keys",
           .shows = harness::quantity::ratio,
           .where = {{"Value", no_value}, {"Data", with_cub_benchmark}},
           .panels = {"Key"},
           .colour = "Data"},
          {.title = "Speed-up over CUB, pairs",
           .shows = harness::quantity::ratio,
           .where = {{"Value", any_value}, {"Data", with_cub_benchmark}},
           .panels = {"Key", "Value"},
           .colour = "Data"},
          {.title = "Time to sort random keys",
           .where = {{"Value", no_value}, {"Data", {entropies[0].name}}},
           .panels = {"Key"}},
          {.title = "Time to sort pairs with random keys",
           .where = {{"Value", any_value}, {"Data", {entropies[0].name}}},
           .panels = {"Key", "Value"}}};
}

harness::study make_study() {
  harness::study_of<sort_problem> study{.variants = variants, .set_up = set_up, .libraries = {{"CUB", cub_version()}}};
  study.description = {
      .name = "sort",
      .question = "Is lockstep's sort faster than CUB's, for every type, entropy and size?",
      .notes = {"Entropies 1.000, 0.544 and 0.201 are the AND of 1, 3 and 5 random words. Floats get such bits too, "
                "NaNs included. The targets were set for an H200.",
                "CUB's benchmark data is a uniform double scaled to the key's range. It leaves the low bits of I64 and "
                "I128 constant, which flatters a sort that skips passes, so it is left out of the means.",
                "The deferred count's capacity equals the count, except in the rows named capacity 2^26, which have "
                "entropy 1.000."},
      .axes = {"Key", "Value", "Data", "Items"},
      .comparisons = {{"speed-up", cub, ours}},
      .answer_by = "Data",
      .targets = targets(),
      .figures = figures(),
      .mean_over = {{"Data", in_the_means}}};
  for (const std::string& key : key_names) add_rows(study.rows, key, 0);
  for (const auto& [key, value_bytes] : pair_types) add_rows(study.rows, key, value_bytes);
  return study;
}

const harness::study_registration registration{make_study};

}  // namespace
}  // namespace lockstep::experiments::sort_study
