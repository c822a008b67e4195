// Transform's four kernels, our choice among them and CUB, against each other and against a copy.
#include <lockstep/harness/study.hpp>

#include <utility>

#include "common/copy_baseline.hpp"
#include "common/peer.hpp"
#include "common/rows.hpp"
#include "common/types.hpp"
#include "transform-variants/problem.hpp"

namespace lockstep::experiments::transform_variants_study {
namespace {

struct problem : transform_problem {
  std::int64_t traffic_bytes = 0;
};

harness::variant same_traffic(const std::string& name, const problem& row, harness::workspace& memory) {
  return copy_baseline(name, memory, row.traffic_bytes);
}

const std::string cub = "CUB", ours = "lockstep", for_each = "for-each", prefetch = "prefetch", copy = "copy";
const harness::variant_list<problem> variants{{cub, cub_transform},
                                              {ours, lockstep_transform, transform_variant::automatic},
                                              {for_each, lockstep_transform, transform_variant::for_each},
                                              {prefetch, lockstep_transform, transform_variant::prefetch},
                                              {"vectorised", lockstep_transform, transform_variant::vectorised},
                                              {"bulk copy", lockstep_transform, transform_variant::bulk_copy},
                                              {copy, same_traffic}};

struct alignment {
  std::string name;
  int input_offset, output_offset;
};
const alignment aligned{"aligned", 0, 0}, all_off{"all off by one", 1, 1}, inputs_off{"inputs off by one", 1, 0};

harness::trial set_up(harness::workspace& memory, problem& row) {
  harness::trial trial = set_up_transform(memory, row);
  trial.rounds = few_rounds_for(row.items);
  return trial;
}

using transform_study = harness::study_of<problem>;

// `bytes` are read and written for each item.
void add_rows(std::vector<transform_study::row>& rows, const std::string& function, const std::string& type,
              std::size_t bytes) {
  for (const alignment& where : {aligned, all_off, inputs_off}) {
    if (where.name == inputs_off.name && function != "triad" && function != "widen") continue;
    for (int power = 16; power <= 28; power += 4) {
      const transform_problem call{function, type, std::int64_t{1} << power, where.input_offset, where.output_offset};
      const std::int64_t traffic = call.items * static_cast<std::int64_t>(bytes);
      rows.push_back({.values = {function, type, where.name, power_of_two(power)},
                      .work = {.items = call.items, .bytes = traffic},
                      .problem = {call, traffic},
                      .quick = function == "widen" || (function == "triad" && type == "F32")});
    }
  }
}

harness::study make_study() {
  transform_study study{.variants = variants, .set_up = set_up, .libraries = {{"CUB", cub_version()}}};
  harness::study_description& about = study.description;
  about = {
      .name = "transform-variants",
      .question = "Does prefetching always beat a plain for-each, and which kernel should a transform run?",
      .notes =
          {"CUB dropped its for-each kernel on that finding, in NVIDIA/cccl pull request 2660. The targets were "
           "set for an H200.",
           "mul, add, triad and nstream are BabelStream's. heavy makes 128 dependent multiply-adds, widen turns "
           "I8 into F32, and mul_if is a transform_if that selects half of the items.",
           "CUB 3.5 gives wrong results for I128 inputs that are off by one. There it gets each as two 64-bit halves.",
           "The copy moves as many bytes as the row, so the ratio of their times is a variant's share of copy "
           "bandwidth."},
      .axes = {"Function", "Type", "Alignment", "Items"},
      .comparisons = {{"speed-up", cub, ours}, {"prefetch over for-each", for_each, prefetch}},
      .answer_by = "Function",
      .targets = {{.name = "every row", .baseline = cub, .contender = ours, .mean = 1.03, .floor = 0.98}},
      .figures = {
          {.title = "Aligned", .where = {{"Alignment", {aligned.name}}}, .panels = {"Function", "Type"}},
          {.title = "Off by one item", .where = {{"Alignment", {all_off.name}}}, .panels = {"Function", "Type"}},
          {.title = "Speed-ups and shares of copy bandwidth, triad",
           .shows = harness::quantity::ratio,
           .where = {{"Function", {"triad"}}},
           .panels = {"Type", "Alignment"}}}};
  for (const std::string& name : variants.names()) {
    if (name == copy) continue;
    about.comparisons.push_back({name + ", share of copy", copy, name});
    if (name == cub || name == ours) continue;
    about.targets.push_back(
        {.name = "our choice against " + name, .baseline = name, .contender = ours, .floor = 1 / 1.03});
  }

  for (const auto& [function, ranges] : {std::pair{"mul", 2}, {"add", 3}, {"triad", 3}, {"nstream", 4}}) {
    for (const char* type : {"I8", "I16", "F32", "F64", "I128"}) {
      add_rows(study.rows, function, type, ranges * bytes_of_type(type));
    }
  }
  add_rows(study.rows, "heavy", "F32", 8);
  add_rows(study.rows, "widen", "I8", 5);
  for (const char* type : {"I8", "F32"}) add_rows(study.rows, "mul_if", type, 2 * bytes_of_type(type));
  return study;
}

const harness::study_registration registration{make_study};

}  // namespace
}  // namespace lockstep::experiments::transform_variants_study
