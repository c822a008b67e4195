#include "tuning/tuner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <set>
#include <stdexcept>

#include "support/strings.hpp"

namespace lockstep::detail {
namespace {

constexpr std::size_t most_policies = 4096;

std::vector<tuner (*)()>& tuner_makers() {
  static std::vector<tuner (*)()> makers;
  return makers;
}

template <class Item>
const Item& item_named(const std::vector<Item>& items, std::string Item::* member, const std::string& name,
                       const char* kind) {
  std::vector<std::string> known;
  for (const Item& item : items) {
    if (item.*member == name) return item;
    known.push_back(item.*member);
  }
  throw std::invalid_argument(
      fmt::format("there is no {} \"{}\"; there are: {}", kind, name, known.empty() ? "none" : join(known, ", ")));
}

void require_among(const std::vector<std::string>& values, const std::string& name, const std::string& value) {
  if (std::ranges::count(values, value) > 0) return;
  throw std::invalid_argument(fmt::format("{} cannot be \"{}\"; it is one of {}", name, value, join(values, ", ")));
}

// A value becomes C++ source, so only a known enumerator or a plain number is accepted. A leading 0 would make the
// number octal.
std::string value_spelling(const policy_field& field, const std::string& value) {
  if (!field.enumeration.empty()) {
    require_among(field.enumerators, field.name, value);
    return field.enumeration + "::" + value;
  }
  const bool has_only_digits = std::ranges::all_of(value, [](unsigned char c) { return std::isdigit(c) != 0; });
  if (value.empty() || value.size() > 9 || !has_only_digits || (value[0] == '0' && value != "0")) {
    throw std::invalid_argument(
        fmt::format("{} cannot be \"{}\"; it is a whole number of up to 9 digits", field.name, value));
  }
  return value;
}

policy_names points_of(const tuner& subject, const policy_grid& grid) {
  for (const auto& [name, values] : grid) {
    const policy_field& field = item_named(subject.fields, &policy_field::name, name, "field");
    for (const std::string& value : values) value_spelling(field, value);
  }
  std::vector<std::string> varied;
  for (const policy_field& field : subject.fields) {
    if (grid.contains(field.name)) varied.push_back(field.name);
  }
  return combinations_of(varied, grid);
}

}  // namespace

policy_names combinations_of(const std::vector<std::string>& names, const policy_grid& grid) {
  policy_names points{""};
  for (const std::string& name : names) {
    if (points.size() * grid.at(name).size() > most_policies) {
      throw std::invalid_argument(fmt::format("that makes more than {} combinations", most_policies));
    }
    policy_names longer;
    for (const std::string& start : points) {
      for (const std::string& value : grid.at(name)) {
        longer.push_back(fmt::format("{}{}{}={}", start, start.empty() ? "" : " ", name, value));
      }
    }
    points = std::move(longer);
  }
  return points;
}

std::vector<tuner> registered_tuners() {
  std::map<std::string, tuner (*)()> by_name;
  for (const auto make : tuner_makers()) by_name[make().primitive] = make;
  std::vector<tuner> tuners;
  tuners.reserve(by_name.size());
  for (const auto& [name, make] : by_name) tuners.push_back(make());
  return tuners;
}

choices choose(const tuner& subject, const choices& given) {
  choices chosen = given;
  for (const auto& [name, value] : given) {
    require_among(item_named(subject.settings, &tuner_setting::name, name, "setting").values, name, value);
  }
  for (const tuner_setting& setting : subject.settings) chosen.emplace(setting.name, setting.values.at(0));
  return chosen;
}

std::string spelling(const tuner& subject, const std::string& policy) {
  if (policy == default_policy) return subject.policy_type + "{}";
  std::vector<std::string> members;
  const policy_field* last = nullptr;
  for (const std::string& part : pieces_of(policy, ' ')) {
    const std::vector<std::string> sides = pieces_of(part, '=');
    const policy_field& field = item_named(subject.fields, &policy_field::name, sides[0], "field");
    if (sides.size() != 2 || (last != nullptr && &field <= last)) {
      throw std::invalid_argument(fmt::format("\"{}\" is not a policy's fields in order, each with a value", policy));
    }
    members.push_back(fmt::format(".{} = {}", field.name, value_spelling(field, sides[1])));
    last = &field;
  }
  return fmt::format("{}{{{}}}", subject.policy_type, join(members, ", "));
}

bool is_removed(const tuner& subject, const std::string& policy) {
  const std::vector<std::string> parts = pieces_of(policy, ' ');
  return std::ranges::any_of(subject.fields, [&](const policy_field& field) {
    return std::ranges::any_of(field.removed_enumerators, [&](const auto& value) {
      return std::ranges::count(parts, field.name + "=" + value) > 0;
    });
  });
}

}  // namespace lockstep::detail

namespace lockstep::harness {

tuner_registration::tuner_registration(tuner (*make)()) { detail::tuner_makers().push_back(make); }

tuner tuner_named(const std::string& primitive) {
  return detail::item_named(detail::registered_tuners(), &tuner::primitive, primitive, "tuner");
}

std::vector<policy_names> policy_groups(const tuner& subject, const std::vector<policy_grid>& space) {
  if (subject.policies_per_source == 0) throw std::invalid_argument("a tuner's policies_per_source is at least 1");
  std::vector<policy_names> groups{{default_policy}};
  std::set<std::string> seen;
  for (const policy_grid& grid : space) {
    std::size_t taken = 0;
    for (const std::string& policy : detail::points_of(subject, grid)) {
      if (!seen.insert(policy).second) continue;
      if (taken++ % subject.policies_per_source == 0) groups.emplace_back();
      groups.back().push_back(policy);
    }
  }
  return groups;
}

}  // namespace lockstep::harness
