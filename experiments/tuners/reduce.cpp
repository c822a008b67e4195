// The tuner of reduce, on the sums of the deferred-reduce study.
#include "common/sums/sums.hpp"
#include "tuners/source.hpp"

namespace lockstep::experiments {
namespace {

harness::tuning_problem set_up_tuned_sum(harness::workspace& memory, const harness::choices& chosen, std::int64_t items,
                                         std::uint64_t seed) {
  sum_problem problem{.type = chosen.at("type"), .items = items, .wide_count = false, .seed = seed};
  return {set_up_sum(memory, problem), {problem.device_count, problem.input, problem.output}};
}

std::string reduce_source(const harness::choices& chosen, const std::vector<std::string>& policies) {
  return tuner_source({.header = "reduce.cuh",
                       .start = "lockstep::reduce(input(1), output(2), n, cuda::std::plus<>{}, item{}, "
                                "lockstep::determinism::" +
                                chosen.at("determinism")},
                      chosen, policies);
}

harness::tuner make_reduce_tuner() {
  // From a quarter of a multiprocessor's threads to all of them.
  const auto sharing = [](const char* threads, std::vector<std::string> blocks) {
    return harness::policy_grid{
        {"threads", {threads}}, {"loads", {"2", "4", "8"}}, {"blocks_per_multiprocessor", std::move(blocks)}};
  };
  return {
      .primitive = "reduce",
      .policy_type = "lockstep::reduce_policy",
      .call = "a sum into the items' type",
      .settings = {{"type", {"I32", "I8", "I16", "I64", "I128", "F32", "F64"}},
                   {"determinism", {"run_to_run", "not_guaranteed"}},
                   count_setting},
      .fields = {{"threads"},
                 {"loads"},
                 {"blocks_per_multiprocessor"},
                 {"finish", "lockstep::reduce_finish", {"one_launch", "two_launches", "atomic"}}},
      .space = {sharing("128", {"4", "8", "16"}),
                sharing("256", {"2", "4", "8"}),
                sharing("512", {"1", "2", "3", "4"}),
                sharing("1024", {"1", "2"}),
                {{"threads", {"256", "512"}}, {"blocks_per_multiprocessor", {"2", "4"}}, {"finish", {"two_launches"}}}},
      .policies_per_source = 12,
      .source = reduce_source,
      .set_up = set_up_tuned_sum};
}

const harness::tuner_registration reduce_tuner{make_reduce_tuner};

}  // namespace
}  // namespace lockstep::experiments
