#include "tuning/tuning.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <cmath>
#include <set>
#include <stdexcept>

#include "report/listing.hpp"
#include "statistics/paired.hpp"
#include "storage/json.hpp"
#include "storage/json_text.hpp"
#include "support/strings.hpp"
#include "tuning/macros.hpp"

namespace lockstep::detail {
namespace {

constexpr const char* tuning_format = "lockstep-tuning";
constexpr int tuning_version = 1;

std::string size_text(std::uint64_t items) {
  return std::has_single_bit(items) && items > 1 ? fmt::format("2^{}", std::countr_zero(items)) : std::to_string(items);
}

// The search assumes that every batch has samples of the baseline and of each policy that was not dropped.
void validate_batches(const tuning& contents, const result& part) {
  for (const row_result& row : part.rows) {
    for (const measurement& batch : row.measurements) {
      const bool is_first = !contents.source && &part == &contents.search && &batch == row.measurements.data();
      for (const std::string& policy : part.study.variants) {
        const bool is_expected = is_first || policy == baseline_of(contents) || batch.variants.contains(policy);
        require(
            !is_expected || contents.dropped.contains(policy) || samples_of(batch, policy, contents.cache) != nullptr,
            fmt::format("\"{}\" was not dropped, yet a batch at {} items lacks its samples", policy,
                        row.description.items));
      }
    }
  }
}

result embedded_result(const json_node& root, const char* field) {
  const json_node node = root.at(field);
  try {
    return result_from(node);
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(fmt::format("in {}, {}", field, error.what()));
  }
}

// What only the tuning of a file has, as members of the document.
std::string source_members(const tuning& contents) {
  if (!contents.source) return "";
  std::vector<std::string> rows;
  for (const auto& [row, reason] : contents.rows_left_out)
    rows.push_back(json_object({{"row", json_string(row)}, {"reason", json_string(reason)}}));
  const auto& [file, benchmark, variant, digest] = *contents.source;
  return fmt::format(R"("source":{{"file":{},"benchmark":{},"variant":{},"digest":{}}},"rows_left_out":[{}],)",
                     json_string(file), json_string(benchmark), json_string(variant), json_string(digest),
                     join(rows, ","));
}

void validate_policies(const tuning& contents) {
  const policy_names& policies = contents.search.study.variants;
  if (contents.source) {
    require(!policies.empty(), "it has no candidates");
    for (const std::string& policy : policies) macro_flags(policy);
    return;
  }
  const tuner subject = tuner_named(contents.primitive);
  require(choose(subject, contents.chosen) == contents.chosen, "it lacks a setting");
  require(!policies.empty() && policies[0] == default_policy, "its first policy is not the default");
  require(!contents.search.rows.empty(), "it has no sizes");
  for (const std::string& policy : policies) {
    if (!is_removed(subject, policy)) spelling(subject, policy);
  }
}

void validate_tuning(const tuning& contents) {
  validate_policies(contents);
  const policy_names& policies = contents.search.study.variants;
  require(std::set(policies.begin(), policies.end()).size() == policies.size(), "it names a policy twice");
  for (const auto& [policy, why] : contents.dropped) {
    require(std::ranges::count(policies, policy) == 1,
            fmt::format("the dropped \"{}\" is not among its policies", policy));
  }
  require_compatible(contents.search, contents.confirmation);
  if (!contents.search.runs.empty()) capability_of(contents);
  validate_batches(contents, contents.search);
  validate_batches(contents, contents.confirmation);
}

}  // namespace

tuning blank_tuning(const tuner& subject, const choices& chosen, const std::vector<policy_names>& groups,
                    const std::vector<std::int64_t>& sizes) {
  result blank{
      .study = {.name = "tune-" + subject.primitive, .question = "Which policy is fastest?", .axes = {"Items"}}};
  for (const policy_names& group : groups) std::ranges::copy(group, std::back_inserter(blank.study.variants));
  for (const std::int64_t items : sizes) blank.rows.push_back({.description = {{size_text(items)}, items}});
  return {.primitive = subject.primitive, .chosen = chosen, .search = blank, .confirmation = blank};
}

std::string tuning_name(const tuner& subject, const choices& chosen) {
  std::string name = subject.primitive + "-" + chosen.at("type");
  for (const tuner_setting& setting : subject.settings) {
    const std::string& value = chosen.at(setting.name);
    if (setting.name != "type" && value != setting.values[0]) name += fmt::format("-{}-{}", setting.name, value);
  }
  return name;
}

std::string name_of(const tuning& contents) {
  if (!contents.source) return tuning_name(tuner_named(contents.primitive), contents.chosen);
  std::string name = contents.source->benchmark + "-" + contents.source->variant;
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; }, '-');
  return name;
}

std::string row_words(const tuning& contents, std::size_t row) {
  const harness::row_description& described = contents.search.rows.at(row).description;
  return contents.source ? axes_text(axes_of(contents.search.study, described)) : described.values[0] + " items";
}

int capability_of(const tuning& contents) {
  const double version = parse_number(contents.search.measured_on.compute_capability).value_or(0);
  require(version >= 1 && version < 1000, "its GPU's compute capability is not a number such as 9.0");
  return static_cast<int>(std::lround(10 * version));
}

std::string to_json(const tuning& contents) {
  std::vector<std::string> settings;
  for (const auto& [name, value] : contents.chosen) {
    settings.push_back(json_object({{"name", json_string(name)}, {"value", json_string(value)}}));
  }
  std::vector<std::string> dropped;
  for (const auto& [policy, why] : contents.dropped) {
    dropped.push_back(fmt::format("\n{{\"policy\":{},\"reason\":{},\"fault\":{}}}", json_string(policy),
                                  json_string(why.reason), why.is_fault));
  }
  return fmt::format(
      "{{\"format\":\"{}\",\"version\":{},\"primitive\":{},\"cache\":\"{}\",\"most_scratch\":{},\n\"settings\":[{}],{}"
      "\n"
      "\"dropped\":[{}],\n\"search\":{},\"confirmation\":{}}}\n",
      tuning_format, tuning_version, json_string(contents.primitive), name_of(contents.cache),
      contents.most_scratch < 0 ? "null" : std::to_string(contents.most_scratch), join(settings, ","),
      source_members(contents), join(dropped, ","), to_json(contents.search), to_json(contents.confirmation));
}

tuning tuning_from_json(std::string_view text) {
  const json_node root = parse_json(text);
  require(root.text_or("format", "") == tuning_format,
          fmt::format(R"(it is not a tuning file: its "format" is not "{}")", tuning_format));
  const double version = root.at("version").number();
  require(version == tuning_version,
          fmt::format("it is version {}, and this program reads {}", version, tuning_version));

  tuning contents{.primitive = root.at("primitive").text(),
                  .cache = flush_named(root.at("cache").text()),
                  .search = embedded_result(root, "search"),
                  .confirmation = embedded_result(root, "confirmation")};
  if (const auto limit = root.find("most_scratch")) {
    if (!(limit->number() >= 0 && limit->number() <= 0x1p53)) limit->refuse("should be a number of bytes");
    contents.most_scratch = std::llround(limit->number());
  }
  for (const json_node& setting : root.list("settings")) {
    contents.chosen[setting.at("name").text()] = setting.at("value").text();
  }
  for (const json_node& one : root.list("dropped")) {
    contents.dropped[one.at("policy").text()] = {one.at("reason").text(), one.is_set("fault")};
  }
  if (const auto source = root.find("source")) {
    contents.source = tuned_file{source->at("file").text(), source->at("benchmark").text(),
                                 source->at("variant").text(), source->at("digest").text()};
  }
  for (const json_node& one : root.list("rows_left_out"))
    contents.rows_left_out[one.at("row").text()] = one.at("reason").text();
  validate_tuning(contents);
  return contents;
}

void require_same_request(const tuning& held, const tuning& wanted) {
  require(held.primitive == wanted.primitive && held.chosen == wanted.chosen, "it is of another primitive or setting");
  require(held.cache == wanted.cache, "its cache mode differs");
  require(held.most_scratch == wanted.most_scratch, "its limit on scratch differs");
  if (held.source && wanted.source) {
    // Its rows and the order of its candidates may have changed during the search.
    return require(held.source->variant == wanted.source->variant && held.source->digest == wanted.source->digest,
                   "the sources, nvcc's flags, the candidates or the rows differ");
  }
  require(held.search.study == wanted.search.study, "its policies differ");
  require(
      std::ranges::equal(held.search.rows, wanted.search.rows, {}, &row_result::description, &row_result::description),
      "its sizes differ");
}

}  // namespace lockstep::detail
