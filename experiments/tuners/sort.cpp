// The tuner of sort, on the keys and pairs of the sort study.
#include "common/sorts/sorts.hpp"
#include "tuners/source.hpp"

namespace lockstep::experiments {
namespace {

harness::tuning_problem set_up_tuned_sort(harness::workspace& memory, const harness::choices& chosen,
                                          std::int64_t items, std::uint64_t seed) {
  sort_problem problem{.key = key_type_named(chosen.at("type")),
                       .value_bytes = std::stoul(chosen.at("value_bytes")),
                       .items = static_cast<std::int32_t>(items),
                       .entropy = std::stod(chosen.at("entropy")),
                       .seed = seed};
  return {set_up_sort(memory, problem),
          {problem.device_count, problem.keys, problem.sorted_keys, problem.values, problem.sorted_values}};
}

std::string sort_source(const harness::choices& chosen, const std::vector<std::string>& policies) {
  call_text call{.header = "sort.cuh", .start = "lockstep::sort_keys(input(1), output(2), n"};
  const std::map<std::string, std::string> values{{"4", "std::int32_t"}, {"8", "std::int64_t"}, {"16", "__int128_t"}};
  if (const auto value = values.find(chosen.at("value_bytes")); value != values.end()) {
    call.declarations = "using value = " + value->second + ";";
    call.start = "lockstep::sort_pairs(input(1), output(2), input<value>(3), output<value>(4), n";
  }
  return tuner_source(call, chosen, policies);
}

harness::tuner make_sort_tuner() {
  return {.primitive = "sort",
          .policy_type = "lockstep::sort_policy",
          .call = "sort_keys, or sort_pairs, ascending and over all bits",
          .settings = {{"type", {"I32", "I8", "I16", "U32", "I64", "I128", "F32", "F64"}},
                       {"value_bytes", {"0", "4", "8", "16"}},
                       {"entropy", {"1.000", "0.544", "0.201"}},
                       count_setting},
          .fields = {{"threads"},
                     {"items"},
                     {"ranking", "lockstep::sort_ranking", {"automatic", "ballot", "checked_atomic_add"}},
                     {"ring_slots"},
                     {"path",
                      "lockstep::sort_path",
                      {"automatic", "stable", "counting", "partitions", "slices"},
                      {"prefixes", "tally"}},
                     {"bucket_items"},
                     {"fan_out"},
                     {"bucket_percent"}},
          // A kernel takes long to compile, so each grid varies fields that are run-time arguments of one kernel:
          // `items` for Onesweep, and the last three fields for the sample sort.
          .space = {{{"path", {"partitions"}}, {"bucket_items", {"0", "2048", "3072", "6144", "8192"}}},
                    {{"fan_out", {"128", "256"}}},
                    {{"bucket_percent", {"25", "45"}}},
                    {{"items", {"8", "16"}}, {"path", {"partitions"}}},
                    {{"threads", {"384", "512", "768"}}, {"items", {"0", "8", "16", "24"}}, {"path", {"stable"}}},
                    {{"ranking", {"ballot"}}},
                    {{"ring_slots", {"256"}}, {"path", {"stable"}}}},
          .policies_per_source = 5,
          .source = sort_source,
          .set_up = set_up_tuned_sort};
}

const harness::tuner_registration sort_tuner{make_sort_tuner};

}  // namespace
}  // namespace lockstep::experiments
