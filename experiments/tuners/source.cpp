#include "tuners/source.hpp"

#include <fmt/core.h>

#include "common/types.hpp"

namespace lockstep::experiments {
namespace {

constexpr const char* source_pattern = R"(#include <lockstep/{header}>

#include <cstdint>
#include <cuda/std/functional>
#include <cuda/std/tuple>

using item = {item};
{declarations}

struct arguments {{
  const void* const* pointers;
  int items;

  template <class T = item>
  const T* input(int i) const {{ return static_cast<const T*>(pointers[i]); }}

  template <class T = item>
  T* output(int i) const {{ return const_cast<T*>(input<T>(i)); }}

  template <class... Options>
  lockstep::status call(Options... options) const {{
    const auto n = {count};
    return {start}, options...);
  }}
}};

extern "C" const char* lockstep_call(int policy, const void* const* pointers, std::int64_t items, cudaStream_t stream,
                                     void* scratch, std::size_t* scratch_bytes, bool is_query) {{
  const arguments given{{pointers, static_cast<int>(items)}};
  const auto with = [&](auto... tuning) {{
    const lockstep::status done = is_query ? given.call(lockstep::query_scratch{{scratch_bytes}}, tuning...)
                                           : given.call(stream, lockstep::scratch{{scratch, *scratch_bytes}}, tuning...);
    return done.ok() ? nullptr : done.message();
  }};
{cases}  return "there is no such policy";
}}
)";

}  // namespace

std::string tuner_source(const call_text& call, const harness::choices& chosen,
                         const std::vector<std::string>& policies) {
  std::string cases;
  for (std::size_t i = 0; i < policies.size(); ++i) {
    const std::string option = policies[i].empty() ? "" : fmt::format("lockstep::tune<{}>", policies[i]);
    cases += fmt::format("  if (policy == {}) return with({});\n", i, option);
  }
  const char* count = chosen.at("count") == "host" ? "items" : "lockstep::deferred{input<int>(0), items}";
  return fmt::format(fmt::runtime(source_pattern), fmt::arg("header", call.header),
                     fmt::arg("item", type_in_cpp(chosen.at("type"))), fmt::arg("declarations", call.declarations),
                     fmt::arg("count", count), fmt::arg("start", call.start), fmt::arg("cases", cases));
}

}  // namespace lockstep::experiments
