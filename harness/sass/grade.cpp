#include "sass/grade.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "sass/proof.hpp"
#include "support/strings.hpp"

namespace lockstep::detail::sass {
namespace {

// A fast path: most kernels of a comparison are bit-identical, and need no decoding.
bool is_same_to_the_bit(const kernel& ref, const kernel& cmp) {
  const bool with_data = ref.has_data && cmp.has_data;
  const auto same = [&](const instruction& x, const instruction& y) {
    return x.low == y.low && x.high == y.high && x.text == y.text && (!with_data || x.reference == y.reference);
  };
  return std::ranges::equal(ref.code, cmp.code, same) && ref.code[0].address == cmp.code[0].address &&
         (!with_data || ref.references == cmp.references);
}

bool same_but_for_control(const operation& ref, const operation& cmp) {
  return ref.shape == cmp.shape && ref.reads == cmp.reads && ref.writes == cmp.writes && ref.targets == cmp.targets &&
         same_hidden_bits(ref, cmp);
}

bool same_schedule(const instruction& ref, const instruction& cmp) {
  return ref.control() == cmp.control() && (ref.text == "NOP") == (cmp.text == "NOP") &&
         contains(ref.text, ".reuse") == contains(cmp.text, ".reuse");
}

std::set<std::string> changed_external_data(const kernel& ref, const kernel& cmp) {
  std::set<std::string> names;
  for (const auto& [name, digest] : ref.external_data) {
    const auto other = cmp.external_data.find(name);
    if (digest && other != cmp.external_data.end() && other->second && other->second != digest) names.insert(name);
  }
  return names;
}

std::string attribute_text(const kernel& function, const std::string& meaning) {
  const auto found = function.launch_attributes->find(meaning);
  if (found == function.launch_attributes->end()) return "none";
  return found->second.empty() ? "set" : fmt::format("{}", fmt::join(found->second, "x"));
}

// Such as "cluster size 2x1x1 to 4x1x1".
std::vector<std::string> changed_launch_attributes(const kernel& ref, const kernel& cmp) {
  if (!ref.launch_attributes || !cmp.launch_attributes) return {};
  auto all = *ref.launch_attributes;
  all.insert(cmp.launch_attributes->begin(), cmp.launch_attributes->end());
  std::vector<std::string> changes;
  for (const auto& [meaning, value] : all) {
    const std::string before = attribute_text(ref, meaning), after = attribute_text(cmp, meaning);
    if (before != after) changes.push_back(fmt::format("{} {} to {}", meaning, before, after));
  }
  return changes;
}

grading grade_code(const kernel& ref, const kernel& cmp) {
  if (is_same_to_the_bit(ref, cmp)) return {grade::identical};
  const bool with_data = ref.has_data && cmp.has_data;
  const flow_graph before(ref, with_data), after(cmp, with_data);
  if (before.operations.size() != after.operations.size()) return {grade::changed, "instructions differ"};
  if (std::ranges::equal(before.operations, after.operations, same_but_for_control)) {
    return {std::ranges::equal(ref.code, cmp.code, same_schedule) ? grade::identical : grade::scheduling};
  }
  const proof result = prove_same_data_flow(before, after);
  if (!result.failure.empty()) return {grade::changed, result.failure, result.failed_at};
  return {result.moved ? grade::reordered : grade::renamed};
}

}  // namespace

grading grade_pair(const kernel& ref, const kernel& cmp) {
  const grading code = grade_code(ref, cmp);
  if (code.given == grade::changed || !changed_external_data(ref, cmp).empty()) {
    const std::vector<std::string> data = changed_data(ref, cmp);
    if (data.empty()) return code;
    const char* lead_in =
        ref.code.size() == cmp.code.size() ? "data differs: " : "instructions differ, and so does data: ";
    return {grade::changed, lead_in + comma_separated(data)};
  }
  if (const std::vector<std::string> changes = changed_launch_attributes(ref, cmp); !changes.empty())
    return {grade::changed, "the launch differs: " + comma_separated(changes)};
  if (!ref.usage || !cmp.usage) return code;
  if (ref.usage->shared_bytes != cmp.usage->shared_bytes) return {grade::changed, "the size of shared memory differs"};
  if (ref.usage->registers != cmp.usage->registers && code.given < grade::renamed) {
    return {grade::changed, "the same instructions are given another number of registers"};
  }
  return code;
}

std::vector<std::string> changed_data(const kernel& ref, const kernel& cmp) {
  const auto by_name = [](const kernel& function) {
    std::map<std::string, std::set<std::uint64_t>> digests;
    for (const reference& data : function.references) digests[data.name].insert(data.digest);
    return digests;
  };
  const auto after = by_name(cmp);
  std::set<std::string> names = changed_external_data(ref, cmp);
  for (const auto& [name, digests] : by_name(ref)) {
    const auto found = after.find(name);
    if (found == after.end() || found->second == digests) continue;
    std::string_view object = name;
    if (!consume(object, "low half of ") && !consume(object, "high half of ")) consume(object, "&");
    names.emplace(object.substr(0, object.rfind("+0x")));
  }
  return {names.begin(), names.end()};
}

}  // namespace lockstep::detail::sass
