// Every policy that `lockstep tune sort` tries for I32 keys, beside the default: its time, and its scratch.
#include <lockstep/harness/study.hpp>
#include <lockstep/harness/tuner.hpp>

#include <memory>

#include "common/rows.hpp"

namespace lockstep::experiments::sort_tuning_study {
namespace {

struct problem {
  std::shared_ptr<harness::compiled_policies> code;
  std::string policy;
  std::int64_t items = 0;
  harness::tuning_problem buffers;  // from the set-up
};

harness::trial set_up(harness::workspace& memory, problem& row) {
  row.buffers = row.code->set_up(memory, row.items, 0);
  harness::trial trial = row.buffers.trial;
  trial.rounds = few_rounds_for(row.items);
  return trial;
}

harness::variant with_default_policy(const std::string& name, const problem& row) {
  return row.code->make_variant(name, harness::default_policy, row.buffers, row.items);
}

harness::variant with_own_policy(const std::string& name, const problem& row) {
  return row.code->make_variant(name, row.policy, row.buffers, row.items);
}

const std::string untuned = "default", tuned = "tuned";
const harness::variant_list<problem> variants{{untuned, with_default_policy}, {tuned, with_own_policy}};

harness::study make_study() {
  harness::study_of<problem> study{.variants = variants, .set_up = set_up};
  study.description = {
      .name = "sort-tuning",
      .question = "Is the default policy within 3% of the best that the tuner knows, for I32 keys?",
      .notes =
          {"Keys are uniform. Each row times the default beside one policy, and a 0 in a policy leaves that field to "
           "the library. A forced path that cannot sort a size falls back on Onesweep.",
           "Scratch includes an alternate buffer for the keys, which a sort of double buffers does not need."},
      .axes = {"Policy", "Items"},
      .comparisons = {{"speed-up", untuned, tuned}},
      .answer_by = "Items",
      .targets = {{.name = "the default against every policy, at every size",
                   .baseline = tuned,
                   .contender = untuned,
                   .floor = 1 / 1.03}},
      .shows_scratch = true};

  const harness::tuner sort = harness::tuner_named("sort");
  const std::vector<harness::policy_names> groups = harness::policy_groups(sort, sort.space);
  const auto compiled = [&](const std::vector<harness::policy_names>& chosen) {
    return std::make_shared<harness::compiled_policies>(sort, harness::choices{{"type", "I32"}}, chosen);
  };
  // The quick form compiles only the default and the first group.
  const auto first = compiled({groups[0], groups[1]}), all = compiled(groups);
  for (std::size_t group = 1; group < groups.size(); ++group) {
    for (const std::string& policy : groups[group]) {
      for (const int power : {16, 20, 24, 28}) {
        const std::int64_t items = std::int64_t{1} << power;
        study.rows.push_back({.values = {policy, power_of_two(power)},
                              .work = {.items = items, .bytes = 8 * items},
                              .problem = {group == 1 ? first : all, policy, items},
                              .quick = group == 1});
      }
    }
  }
  return study;
}

const harness::study_registration registration{make_study};

}  // namespace
}  // namespace lockstep::experiments::sort_tuning_study
