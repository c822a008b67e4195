#include <nlohmann/json.hpp>

#include "sass/render.hpp"

namespace lockstep::detail::sass {
namespace {

using json = nlohmann::ordered_json;

template <class Number>
json or_null(const std::optional<Number>& value) {
  return value ? json(*value) : json();
}

json kernel_json(const kernel* function, const launch_shape& launch) {
  if (function == nullptr) return nullptr;
  json described{{"name", function->name}, {"symbol", function->symbol}};
  for (const figure& one : figures_of(function, launch)) described[one.key] = or_null(one.value);
  return described;
}

void add_details(const kernel_pair& pair, std::size_t diff_lines, json& entry) {
  const differences found = differences_between(*pair.ref, *pair.cmp);
  entry["opcodes"] = json::array();
  for (const auto& [opcode, ref, cmp] : found.opcodes) {
    entry["opcodes"].push_back({{"opcode", opcode}, {"ref", ref}, {"cmp", cmp}});
  }
  entry["loops"] = json::array();
  for (const loop_difference& loop : found.loops) {
    entry["loops"].push_back({{"label", loop.label},
                              {"source", loop.source},
                              {"depth", loop.depth},
                              {"ref_instructions", or_null(loop.ref_instructions)},
                              {"cmp_instructions", or_null(loop.cmp_instructions)},
                              {"state", state_of(loop)}});
  }
  entry["diff"] = unified_diff(pair, found, diff_lines);
}

}  // namespace

std::string to_json(const comparison& result, const render_options& options) {
  json kernels = json::array();
  for (const kernel_pair& pair : result.pairs) {
    kernels.push_back({{"architecture", pair.newest().architecture},
                       {"grade", name_of(pair.result.given)},
                       {"reason", pair.result.reason},
                       {"paired_by", name_of(pair.paired_by)},
                       {"ref", kernel_json(pair.ref, options.launch)},
                       {"cmp", kernel_json(pair.cmp, options.launch)}});
  }
  for (const kernel_pair* pair : pairs_to_detail(result, options.details)) {
    add_details(*pair, options.diff_lines, kernels[pair - result.pairs.data()]);
  }

  json document{{"format", "lockstep-sass"}, {"version", 1}, {"ref", result.ref_name}, {"cmp", result.cmp_name}};
  document["notes"] = notes_on(result);
  for (std::size_t i = 0; i < grade_names.size(); ++i) document["counts"][grade_names[i]] = result.count(grade(i));
  document["kernels"] = std::move(kernels);
  return document.dump(1, ' ', false, json::error_handler_t::replace) + "\n";
}

}  // namespace lockstep::detail::sass
