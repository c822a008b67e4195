// The tuners of scan and select, which share a kernel, on the calls of the scan-select study.
#include "scan-select/problem.hpp"
#include "tuners/source.hpp"

namespace lockstep::experiments {
namespace {

harness::tuning_problem set_up_tuned_scan(harness::workspace& memory, const harness::choices& chosen,
                                          std::int64_t items, std::uint64_t seed) {
  scan_problem problem{.type = chosen.at("type"), .items = static_cast<std::int32_t>(items), .seed = seed};
  if (chosen.contains("kept")) problem.share_kept = std::stod(chosen.at("kept"));
  return {set_up_scan(memory, problem), {problem.device_count, problem.input, problem.output, problem.kept}};
}

std::string scan_source(const harness::choices& chosen, const std::vector<std::string>& policies) {
  return tuner_source({.header = "scan.cuh", .start = "lockstep::exclusive_sum(input(1), output(2), n"}, chosen,
                      policies);
}

std::string select_source(const harness::choices& chosen, const std::vector<std::string>& policies) {
  return tuner_source(
      {.header = "select.cuh",
       .declarations = "struct is_negative { __device__ bool operator()(item a) const { return a < 0; } };",
       .start = "lockstep::select_if(input(1), output(2), output<int>(3), n, is_negative{}"},
      chosen, policies);
}

harness::tuner make_scan_tuner() {
  return {.primitive = "scan",
          .policy_type = "lockstep::scan_policy",
          .call = "exclusive_sum into the items' type",
          .settings = {{"type", {"I32", "I8", "I16", "I64", "F32", "F64"}}, count_setting},
          .fields = {{"threads"}, {"items"}},
          // An odd number of vectors for each thread avoids bank conflicts. The kernel adds one warp to `threads`,
          // hence these sizes.
          .space = {{{"threads", {"0", "224", "352", "736"}}, {"items", {"6", "10", "12", "20", "28", "48"}}}},
          .policies_per_source = 6,
          .source = scan_source,
          .set_up = set_up_tuned_scan};
}

harness::tuner make_select_tuner() {
  harness::tuner select = make_scan_tuner();
  select.primitive = "select";
  select.policy_type = "lockstep::select_policy";
  select.call = "select_if, keeping a share of the items";
  select.settings.push_back({"kept", {"0.5", "0.001", "0.1", "0.9", "0.99"}});
  select.source = select_source;
  return select;
}

const harness::tuner_registration scan_tuner{make_scan_tuner};
const harness::tuner_registration select_tuner{make_select_tuner};

}  // namespace
}  // namespace lockstep::experiments
