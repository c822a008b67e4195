#include <string>
#include <vector>

#include "sass/render.hpp"
#include "storage/json_text.hpp"

namespace lockstep::detail::sass {
namespace {

std::string kernel_json(const kernel* function, const launch_shape& launch) {
  if (function == nullptr) return "null";
  json_members members{{"name", json_string(function->name)}, {"symbol", json_string(function->symbol)}};
  for (const figure& one : figures_of(function, launch)) members.emplace_back(one.key, json_integer(one.value));
  return json_object(members);
}

void add_details(const kernel_pair& pair, std::size_t diff_lines, json_members& entry) {
  const differences found = differences_between(*pair.ref, *pair.cmp);
  std::vector<std::string> opcodes, loops;
  for (const auto& [opcode, ref, cmp] : found.opcodes) {
    opcodes.push_back(
        json_object({{"opcode", json_string(opcode)}, {"ref", std::to_string(ref)}, {"cmp", std::to_string(cmp)}}));
  }
  for (const loop_difference& loop : found.loops) {
    loops.push_back(json_object({{"label", json_string(loop.label)},
                                 {"source", json_string(loop.source)},
                                 {"depth", std::to_string(loop.depth)},
                                 {"ref_instructions", json_integer(loop.ref_instructions)},
                                 {"cmp_instructions", json_integer(loop.cmp_instructions)},
                                 {"state", json_string(state_of(loop))}}));
  }
  entry.emplace_back("opcodes", json_array(opcodes));
  entry.emplace_back("loops", json_array(loops));
  entry.emplace_back("diff", json_strings(unified_diff(pair, found, diff_lines)));
}

}  // namespace

std::string to_json(const comparison& result, const render_options& options) {
  std::vector<json_members> entries;
  for (const kernel_pair& pair : result.pairs) {
    entries.push_back({{"architecture", json_string(pair.newest().architecture)},
                       {"grade", json_string(name_of(pair.result.given))},
                       {"reason", json_string(pair.result.reason)},
                       {"paired_by", json_string(name_of(pair.paired_by))},
                       {"ref", kernel_json(pair.ref, options.launch)},
                       {"cmp", kernel_json(pair.cmp, options.launch)}});
  }
  for (const kernel_pair* pair : pairs_to_detail(result, options.details))
    add_details(*pair, options.diff_lines, entries[pair - result.pairs.data()]);
  std::vector<std::string> kernels;
  for (const json_members& entry : entries) kernels.push_back(json_object(entry));

  json_members counts;
  for (std::size_t i = 0; i < grade_names.size(); ++i)
    counts.emplace_back(grade_names[i], std::to_string(result.count(grade(i))));
  const json_members document{{"format", json_string("lockstep-sass")},  {"version", "1"},
                              {"ref", json_string(result.ref_name)},     {"cmp", json_string(result.cmp_name)},
                              {"notes", json_strings(notes_on(result))}, {"counts", json_object(counts)},
                              {"kernels", json_array(kernels, ",\n")}};
  return json_object(document, ",\n") + "\n";
}

}  // namespace lockstep::detail::sass
