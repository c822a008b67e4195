// Sorts of realistic keys, and of adversarial ones: against CUB, and against our own Onesweep.
#include <lockstep/harness/study.hpp>
#include <lockstep/harness/workloads.hpp>

#include <algorithm>
#include <chrono>

#include "common/peer.hpp"
#include "common/rows.hpp"
#include "sort-workloads/shapes.hpp"

namespace lockstep::experiments::sort_workloads_study {
namespace {

const std::string cub = "CUB", ours = "lockstep", onesweep = "Onesweep", hostile = "hostile", busy = "busy GPU";
constexpr int held_multiprocessors = 8;

enum class call { keys, pairs, argsort };

struct workload {
  std::string family, data;
  key_shape shape;
  std::string key;
  call form;
  std::optional<int> end_bit;
  std::vector<std::int32_t> sizes;
};

std::vector<workload> workloads() {
  using enum key_shape;
  using enum call;
  std::vector<workload> all{
      {"splats", "tile and depth", splats, "I64", pairs, 46, {5'000'000, 20'000'000, 50'000'000}},
      {"expert routing", "4 bits", experts, "I32", pairs, 4, {24, 1000, 30'000}},
      {"expert routing", "9 bits", experts, "I32", pairs, 9, {24, 1000, 30'000}},
      {"embeddings", "7 bits", zipf, "I64", pairs, 7, {23'000'000}},
      {"embeddings", "20 bits", zipf, "I64", pairs, 20, {23'000'000}},
      {"Morton codes", "30 bits", morton, "I32", pairs, 30, {30'000'000}},
      {"Morton codes", "63 bits", morton, "I64", pairs, 63, {30'000'000}},
      {"Morton codes", "30 bits, a surface", morton_of_a_surface, "I32", pairs, 30, {12'000'000}},
      {"Morton codes", "63 bits, a surface", morton_of_a_surface, "I64", pairs, 63, {12'000'000}},
      {"timestamps", "late events", timestamps, "I64", argsort, {}, {1'000'000, 20'000'000}},
      {"graph edges", "R-MAT", graph_edges, "I64", pairs, 54, {1'000'000, 20'000'000}},
      {"prices", "log-normal cents", prices, "F32", argsort, {}, {1'000'000, 20'000'000}},
      {"normal values", "argsort", normal_values, "F32", argsort, {}, {1 << 22, 1 << 24, 1 << 26}},
      {"normal values", "pairs", normal_values, "F32", pairs, {}, {1 << 22, 1 << 24, 1 << 26}}};
  for (const auto& [data, shape] :
       {std::pair{"sorted", sorted}, {"reversed", reversed}, {"few distinct", few_distinct}}) {
    // The timestamps are microseconds within a year.
    for (const auto& [key, end_bit] :
         {std::pair<const char*, std::optional<int>>{"I32", {}}, {"F32", {}}, {"I64", 45}}) {
      all.push_back({"columns", data, shape, key, argsort, end_bit, {300'000, 15'000'000}});
    }
  }
  for (const char* key : {"I32", "I64"}) {
    for (const auto& [data, shape] :
         {std::pair{"sorted", sorted}, {"reversed", reversed}, {"Zipf", zipf}, {"few distinct", few_distinct}}) {
      all.push_back({"keys", data, shape, key, keys, {}, {700'000, 50'000'000}});
    }
    for (const auto& [data, shape] : {std::pair{"all equal", all_equal},
                                      {"two values", two_values},
                                      {"one outlier", one_outlier},
                                      {"equal but one", equal_but_one},
                                      {"sorted but one", sorted_but_one},
                                      {"shared prefix", shared_prefix},
                                      {"one crowded bucket", crowded_bucket},
                                      {"even above, clumped below", clumped_below},
                                      {"every 64th differs", periodic}}) {
      all.push_back({hostile, data, shape, key, keys, {}, {100'000, 700'000, 14'000'000, 50'000'000}});
      // This is just enough items to choose the sample sort, so its fixed costs weigh most.
      if (key == std::string{"I32"})
        all.push_back({hostile, std::string{data} + ", with values", shape, key, pairs, {}, {4'000'000}});
    }
  }
  // These sizes reach every algorithm for pairs. From 1 to 3 million items, Onesweep's tiles make only a few waves.
  const std::vector<std::int32_t> sizes{5000, 40'000, 100'000, 700'000, 1'000'000, 2'000'000, 3'000'000, 20'000'000};
  all.push_back({busy, "splats", splats, "I64", pairs, 46, sizes});
  all.push_back({busy, "embeddings, 7 bits", zipf, "I64", pairs, 7, sizes});
  all.push_back({busy, "embeddings, 20 bits", zipf, "I64", pairs, 20, sizes});
  all.push_back({busy, "Morton codes, 30 bits", morton, "I32", pairs, 30, sizes});
  all.push_back({busy, "graph edges", graph_edges, "I64", pairs, 54, sizes});
  return all;
}

struct problem : sort_problem {
  key_shape shape;
  bool has_neighbour = false;
};

// It outlasts a sort of only 4 items a nanosecond, so a sort that waits for it is far slower than one that does not.
void start_neighbour(std::int64_t items, cudaStream_t stream) {
  using namespace std::chrono_literals;
  harness::occupy_multiprocessors(held_multiprocessors, 1ms + items * 1ns / 4, stream);
  // The sort starts when this returns, and must not reach the multiprocessors first.
  const auto started = std::chrono::steady_clock::now() + 50us;
  while (std::chrono::steady_clock::now() < started) {
  }
}

harness::trial set_up(harness::workspace& memory, problem& row) {
  skip_unless_built(row);
  harness::trial trial = set_up_sort(memory, row);
  shape_keys(row, row.shape, memory.stream());
  trial.check = make_sort_check(memory, row);
  if (row.is_argsort) {
    trial.check = [row, &memory, check = trial.check] {
      gather_sorted_keys(row, memory.stream());
      return check();
    };
  }
  if (row.has_neighbour) trial.neighbour = [items = row.items](cudaStream_t stream) { start_neighbour(items, stream); };
  trial.rounds = few_rounds_for(row.items);
  return trial;
}

const harness::variant_list<problem> variants{
    {cub, cub_sort}, {ours, lockstep_sort, sort_form::plain}, {onesweep, lockstep_sort, sort_form::onesweep}};

std::vector<harness::target> targets(const std::vector<std::string>& families) {
  std::vector<harness::target> all{{.name = "every ordinary row",
                                    .baseline = cub,
                                    .contender = ours,
                                    .where = {{"Workload", families}},
                                    .floor = 1.0},
                                   {.name = "every row", .baseline = cub, .contender = ours, .floor = 1 / 1.15},
                                   {.name = "every row on a busy GPU",
                                    .baseline = cub,
                                    .contender = ours,
                                    .where = {{"Workload", {busy}}},
                                    .floor = 1.0}};
  const auto add_mean = [&](const std::string& name, const harness::selection& where, double mean) {
    all.push_back({.name = name, .baseline = cub, .contender = ours, .where = where, .mean = mean});
  };
  add_mean("workloads", {{"Workload", families}}, 1.8);
  add_mean("splats", {{"Workload", {"splats"}}}, 1.6);
  add_mean("Morton codes, 30 bits", {{"Workload", {"Morton codes"}}, {"Key", {"I32"}}}, 1.4);
  add_mean("Morton codes, 63 bits", {{"Workload", {"Morton codes"}}, {"Key", {"I64"}}}, 2.2);
  add_mean("embeddings", {{"Workload", {"embeddings"}}}, 1.4);
  add_mean("normal values", {{"Workload", {"normal values"}}}, 1.5);
  return all;
}

harness::study make_study() {
  harness::study_of<problem> study{.variants = variants, .set_up = set_up, .libraries = {{"CUB", cub_version()}}};
  std::vector<std::string> families;
  for (const workload& work : workloads()) {
    const bool is_ordinary = work.family != hostile && work.family != busy;
    if (is_ordinary && std::ranges::count(families, work.family) == 0) families.push_back(work.family);
    for (const std::int32_t items : work.sizes) {
      const sort_problem sort{.key = key_type_named(work.key),
                              .value_bytes = work.form == call::keys ? 0U : 4U,
                              .items = items,
                              .end_bit = work.end_bit,
                              .is_argsort = work.form == call::argsort};
      study.rows.push_back({.values = {work.family, work.data, work.key, std::to_string(items)},
                            .work = sort.work(),
                            .problem = {sort, work.shape, work.family == busy},
                            .quick = is_always_built(sort) && work.family != busy});
    }
  }
  study.description = {
      .name = "sort-workloads",
      .question =
          "How much faster is lockstep's sort than CUB's on realistic keys, and can adversarial keys make it slow?",
      .notes = {"The keys are generated to each workload's shape. Both libraries get the same bit range. The targets "
                "were set for an H200.",
                "Columns, timestamps and prices are sorted by argsort, against CUB's pairs after a kernel that writes "
                "the indices. The other named workloads have 4-byte values.",
                "The hostile rows have adversarial keys. On the busy GPU, another stream's kernel holds " +
                    std::to_string(held_multiprocessors) +
                    " multiprocessors throughout. Both are left out of the means."},
      .axes = {"Workload", "Data", "Key", "Items"},
      .comparisons = {{"speed-up", cub, ours}, {"over Onesweep", onesweep, ours}},
      .answer_by = "Workload",
      .targets = targets(families),
      .figures = {{.title = "Speed-up over CUB, and over Onesweep",
                   .shows = harness::quantity::ratio,
                   .panels = {"Workload", "Key"},
                   .colour = "Data"}},
      .mean_over = {{"Workload", families}}};
  return study;
}

const harness::study_registration registration{make_study};

}  // namespace
}  // namespace lockstep::experiments::sort_workloads_study
