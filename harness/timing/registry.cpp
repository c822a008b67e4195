#include "timing/registry.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <set>
#include <stdexcept>
#include <utility>

#include "support/strings.hpp"

namespace lockstep::detail {
namespace {

bool any_benchmark = false;

std::vector<std::function<harness::study()>>& study_makers() {
  static std::vector<std::function<harness::study()>> makers;
  return makers;
}

void set_axis(harness::study& study, std::size_t axis, const std::vector<std::string>& given) {
  std::vector<harness::row> rows;
  std::set<std::vector<std::string>> seen;
  for (const harness::row& row : study.rows) {
    std::vector<std::string> values = row.description.values;
    for (const std::string& value : given) {
      values[axis] = value;
      if (seen.insert(values).second) rows.push_back(study.row_at(values));
    }
  }
  study.rows = std::move(rows);
}

}  // namespace

std::vector<harness::study> registered_studies() {
  std::vector<harness::study> studies;
  for (const auto& make : study_makers()) {
    const harness::study& made = studies.emplace_back(make());
    const std::vector<std::string>& variants = made.description.variants;
    if (std::set(variants.begin(), variants.end()).size() < variants.size())
      throw std::invalid_argument(fmt::format("\"{}\" has two variants with one name", made.description.name));
    validate(blank_result(made));
  }
  std::ranges::sort(studies, {}, [](const harness::study& study) { return study.description.name; });
  const auto twin =
      std::ranges::adjacent_find(studies, {}, [](const harness::study& study) { return study.description.name; });
  if (twin != studies.end()) throw std::invalid_argument("two studies are named \"" + twin->description.name + "\"");
  return studies;
}

std::vector<harness::study> studies_added_by(const std::function<void()>& load) {
  auto own = std::exchange(study_makers(), {});
  load();
  std::vector<harness::study> added = registered_studies();
  study_makers() = std::move(own);
  return added;
}

void register_benchmark(std::function<harness::study()> make) {
  study_makers().push_back(std::move(make));
  any_benchmark = true;
}

bool has_benchmarks() { return any_benchmark; }

const harness::study& study_named(const std::vector<harness::study>& studies, const std::string& name) {
  const auto found = std::ranges::find(studies, name, [](const auto& study) { return study.description.name; });
  if (found == studies.end()) throw std::runtime_error(fmt::format("there is no benchmark \"{}\"", name));
  return *found;
}

harness::row row_with(const harness::study& study, const std::vector<std::string>& values) {
  if (study.row_at && values.size() == study.description.axes.size()) return study.row_at(values);
  const auto found = std::ranges::find(study.rows, values, [](const auto& row) { return row.description.values; });
  if (found == study.rows.end()) throw std::runtime_error(study.description.name + " has no such row");
  return *found;
}

harness::variant variant_named(const harness::trial& trial, const std::string& name) {
  const auto found = std::ranges::find(trial.variants, name, &harness::variant::name);
  if (found == trial.variants.end()) return {.name = name, .unavailable = "the set-up does not give it"};
  harness::variant variant = *found;
  if (!variant.check) variant.check = trial.check;
  return variant;
}

std::optional<std::int64_t> axis_number(std::string_view text) {
  const bool is_power = text.starts_with("2^");
  if (is_power) text.remove_prefix(2);
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size() || (is_power && (value < 0 || value > 62)))
    return std::nullopt;
  return is_power ? std::int64_t{1} << value : value;
}

void set_axes(std::vector<harness::study>& studies, const std::vector<std::string>& texts) {
  std::set<std::string> names;
  for (const std::string& text : texts) {
    const auto [name, list] = name_and_value(text, "--axis");
    const std::vector<std::string> values = pieces_of(list, ',');
    if (std::ranges::count(values, "") > 0) throw std::runtime_error(fmt::format("--axis {}: a value is empty", text));
    if (!names.insert(name).second)
      throw std::runtime_error(fmt::format("--axis {} is given twice; put commas between its values", name));
    bool is_used = false;
    for (harness::study& study : studies) {
      const std::vector<std::string>& axes = study.description.axes;
      const auto axis = std::ranges::find(axes, name);
      if (axis == axes.end() || !study.row_at) continue;
      set_axis(study, axis - axes.begin(), values);
      is_used = true;
    }
    if (!is_used) throw std::runtime_error(fmt::format("--axis {}: no benchmark has that axis", name));
  }
}

result blank_result(const harness::study& study) {
  result blank{.study = study.description};
  for (const harness::row& row : study.rows) blank.rows.push_back({.description = row.description});
  return blank;
}

}  // namespace lockstep::detail

lockstep::harness::study_registration::study_registration(study (*make)()) { detail::study_makers().push_back(make); }
