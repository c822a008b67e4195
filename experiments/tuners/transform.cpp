// The tuner of transform, on BabelStream's functions as the transform-variants study has them.
#include <fmt/core.h>

#include "transform-variants/problem.hpp"
#include "tuners/source.hpp"

namespace lockstep::experiments {
namespace {

harness::tuning_problem set_up_tuned_transform(harness::workspace& memory, const harness::choices& chosen,
                                               std::int64_t items, std::uint64_t seed) {
  transform_problem problem{.function = chosen.at("function"),
                            .type = chosen.at("type"),
                            .items = items,
                            .input_offset = std::stoi(chosen.at("offset")),
                            .seed = seed};
  return {set_up_transform(memory, problem),
          {memory.upload("count", static_cast<int>(items)), problem.output, problem.inputs[0], problem.inputs[1],
           problem.inputs[2]}};
}

std::string transform_source(const harness::choices& chosen, const std::vector<std::string>& policies) {
  struct function_text {
    const char* parameters;
    const char* result;
    const char* inputs;
  };
  const std::map<std::string, function_text> functions{
      {"mul", {"number a", "3 * a", "input(2)"}},
      {"add", {"number a, number b", "a + b", "input(2), input(3)"}},
      {"triad", {"number a, number b", "a + 3 * b", "input(2), input(3)"}},
      {"nstream", {"number a, number b, number c", "a + b + 3 * c", "input(2), input(3), input(4)"}}};
  const function_text& function = functions.at(chosen.at("function"));
  // The widest integers would overflow if they were signed.
  const char* number = chosen.at("type") == "I128" ? "__uint128_t" : "item";
  return tuner_source(
      {.header = "transform.cuh",
       .declarations = fmt::format("using number = {};\n"
                                   "struct function {{ __device__ item operator()({}) const {{ return item({}); }} }};",
                                   number, function.parameters, function.result),
       .start =
           fmt::format("lockstep::transform(cuda::std::make_tuple({}), output(1), n, function{{}}", function.inputs)},
      chosen, policies);
}

harness::tuner make_transform_tuner() {
  const std::vector<std::string> threads{"128", "256", "512"};
  return {.primitive = "transform",
          .policy_type = "lockstep::transform_policy",
          .call = "one of BabelStream's functions, with inputs that may be offset by an item",
          .settings = {{"type", {"F32", "I8", "I16", "F64", "I128"}},
                       {"function", {"triad", "mul", "add", "nstream"}},
                       {"offset", {"0", "1"}},
                       count_setting},
          .fields = {{"variant",
                      "lockstep::transform_variant",
                      {"automatic", "for_each", "prefetch", "vectorised", "bulk_copy"}},
                     {"threads"},
                     {"items"}},
          .space = {{{"variant", {"for_each", "prefetch"}}, {"threads", {"256", "512"}}, {"items", {"0", "2", "8"}}},
                    {{"variant", {"vectorised", "bulk_copy"}},
                     {"threads", threads},
                     {"items", {"2", "4", "8", "16", "32"}}}},
          .policies_per_source = 15,
          .source = transform_source,
          .set_up = set_up_tuned_transform};
}

const harness::tuner_registration transform_tuner{make_transform_tuner};

}  // namespace
}  // namespace lockstep::experiments
