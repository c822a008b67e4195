#include "compare/timings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "results/json_node.hpp"
#include "results/words.hpp"

namespace lockstep::detail {
namespace {

std::vector<std::string> keys_of(const timings& side) {
  const auto field = [](const std::string& text) { return fmt::format("{}:{}", text.size(), text); };
  std::map<std::string, std::size_t> seen;
  std::vector<std::string> keys;
  for (const timed_row& row : side.rows) {
    std::vector<std::string> axes;
    for (const auto& [name, text] : row.axes) axes.push_back(field(name) + field(plain_value(text)));
    std::ranges::sort(axes);
    const std::string key = fmt::format("{}{} {}", field(row.benchmark), row.device, join(axes, ""));
    keys.push_back(fmt::format("{} {}", key, seen[key]++));
  }
  return keys;
}

// For each row of `second`, its place in `first`, or a place past the end.
std::vector<std::size_t> places_in(const timings& first, const timings& second) {
  std::map<std::string, std::size_t> by_key;
  for (std::string& key : keys_of(first)) by_key.emplace(std::move(key), by_key.size());
  std::vector<std::size_t> places;
  for (std::string& key : keys_of(second))
    places.push_back(by_key.emplace(std::move(key), by_key.size()).first->second);
  return places;
}

}  // namespace

std::string plain_value(const std::string& text) {
  const bool is_power = text.starts_with("2^");
  const std::optional<double> number = parse_number(is_power ? text.substr(2, text.find(' ') - 2) : text);
  if (!number) return text;
  const double value = is_power ? std::exp2(*number) : *number;
  // NVBench's tables round a fraction to five digits.
  return value == std::floor(value) ? fmt::format("{:.0f}", value) : fmt::format("{:.5g}", value);
}

void add_run(timings& side, timings more) {
  const std::vector<std::size_t> places = places_in(side, more);
  for (std::size_t i = 0; i < places.size(); ++i) {
    timed_row& added = more.rows[i];
    if (places[i] == side.rows.size()) {
      side.rows.push_back(std::move(added));
    } else if (timed_row& held = side.rows[places[i]]; added.faulty || (held.runs.empty() && !held.faulty)) {
      held = std::move(added);
    } else if (!held.faulty) {
      held.runs.insert(held.runs.end(), added.runs.begin(), added.runs.end());
    }
  }
  side.notes.insert(side.notes.end(), more.notes.begin(), more.notes.end());
}

bool row_pair::is_timed() const {
  return reference != nullptr && compared != nullptr && !reference->runs.empty() && !compared->runs.empty();
}

std::string row_pair::why_not_timed() const {
  std::vector<std::string> causes;
  if (compared == nullptr) causes.emplace_back("only in REF");
  if (reference == nullptr) causes.emplace_back("only in CMP");
  if (reference != nullptr && reference->runs.empty()) causes.push_back("REF " + reference->no_time);
  if (compared != nullptr && compared->runs.empty()) causes.push_back("CMP " + compared->no_time);
  return join(causes, "; ");
}

std::vector<row_pair> match_rows(const timings& reference, const timings& compared) {
  std::vector<row_pair> pairs;
  for (const timed_row& row : reference.rows) pairs.push_back({.reference = &row});
  const std::vector<std::size_t> places = places_in(reference, compared);
  for (std::size_t i = 0; i < places.size(); ++i) {
    (places[i] == pairs.size() ? pairs.emplace_back() : pairs[places[i]]).compared = &compared.rows[i];
  }
  return pairs;
}

std::string gpus_of(const timings& side) {
  std::set<std::string> names;
  for (const timed_row& row : side.rows) {
    if (!row.gpu.empty()) names.insert(row.gpu);
  }
  return names.empty() ? "an unnamed device" : join({names.begin(), names.end()}, ", ");
}

}  // namespace lockstep::detail
