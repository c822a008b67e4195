#include "compare/timings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>
#include <stdexcept>

#include "support/strings.hpp"

namespace lockstep::detail {
namespace {

using device_of_benchmark = std::pair<std::string, std::string>;

// By benchmark: each device's number and name, in the order of the rows.
auto devices_used(const timings& side) {
  std::map<std::string, std::vector<std::pair<std::string, std::string>>> used;
  for (const timed_row& row : side.rows) {
    auto& devices = used[row.benchmark];
    if (std::ranges::count(devices, std::pair{row.device, row.gpu}) == 0) devices.emplace_back(row.device, row.gpu);
  }
  return used;
}

// For each device that a benchmark used in `second`, its number in `first`. A number depends on the machine and on
// CUDA_VISIBLE_DEVICES, so it counts for less than the GPU's name.
std::map<device_of_benchmark, std::string> match_devices(const timings& first, const timings& second) {
  std::map<device_of_benchmark, std::string> numbers;
  auto all_free = devices_used(first);
  for (auto& entry : devices_used(second)) {
    auto& left = entry.second;
    auto& free = all_free[entry.first];
    const auto pair_where = [&](auto are_alike) {
      for (auto device = left.begin(); device != left.end();) {
        const auto partner = std::ranges::find_if(free, [&](const auto& other) { return are_alike(*device, other); });
        if (partner == free.end()) {
          ++device;
          continue;
        }
        numbers[{entry.first, device->first}] = partner->first;
        free.erase(partner);
        device = left.erase(device);
      }
    };
    pair_where([](const auto& one, const auto& other) { return one == other; });
    pair_where([](const auto& one, const auto& other) { return one.second == other.second; });
    pair_where(
        [&](const auto& one, const auto& other) { return one.first == other.first || left.size() == free.size(); });
    for (const auto& device : left) numbers[{entry.first, device.first}] = "another " + device.first;
  }
  return numbers;
}

std::string key_of(const timed_row& row, const std::string& device, bool as_numbers) {
  const auto field = [](const std::string& text) { return fmt::format("{}:{}", text.size(), text); };
  std::vector<std::string> axes;
  for (const auto& [name, text] : row.axes) axes.push_back(field(name) + field(as_numbers ? plain_value(text) : text));
  std::ranges::sort(axes);
  return field(row.benchmark) + field(device) + join(axes, "");
}

std::string row_text(const timed_row& row) {
  return row.benchmark + (row.benchmark.empty() ? "" : " ") + axes_text(row.axes);
}

// One pair for each row of both sides, in order. A row of `second` that finds its partner moves into that one's pair.
void pair_rows(std::vector<row_pair>& pairs, const std::map<device_of_benchmark, std::string>& devices,
               bool as_numbers) {
  struct same_name {
    std::vector<row_pair*> first;
    std::vector<row_pair*> second;
  };
  std::map<std::string, same_name> by_key;
  for (row_pair& pair : pairs) {
    if ((pair.reference == nullptr) == (pair.compared == nullptr) || !pair.unpaired.empty()) continue;
    const timed_row& row = pair.either();
    if (pair.reference != nullptr) {
      by_key[key_of(row, row.device, as_numbers)].first.push_back(&pair);
    } else {
      by_key[key_of(row, devices.at({row.benchmark, row.device}), as_numbers)].second.push_back(&pair);
    }
  }
  for (auto& [key, rows] : by_key) {
    if (rows.first.size() == rows.second.size()) {
      for (std::size_t i = 0; i < rows.first.size(); ++i) std::swap(rows.first[i]->compared, rows.second[i]->compared);
    } else if (!rows.first.empty() && !rows.second.empty()) {
      const std::string why = fmt::format("REF has {} of this name and CMP {}, so it is unclear which belong together",
                                          rows_text(rows.first.size()), rows.second.size());
      rows.first.insert(rows.first.end(), rows.second.begin(), rows.second.end());
      for (row_pair* pair : rows.first) *pair = {pair->reference, pair->compared, why, true};
    }
  }
}

// The values that one side's rows of a benchmark have, by axis.
using values_by_axis = std::map<std::string, std::set<std::string>>;

std::vector<std::string> axes_only_in(const values_by_axis& side, const values_by_axis& other) {
  std::vector<std::string> names;
  for (const auto& [name, values] : side) {
    if (!other.contains(name)) names.push_back(name);
  }
  return names;
}

// Names the axis that keeps all the rows of a benchmark from pairing, and the option that would mend it.
std::string why_no_pairs(const values_by_axis& reference, const values_by_axis& compared) {
  const std::vector<std::string> in_ref = axes_only_in(reference, compared), in_cmp = axes_only_in(compared, reference);
  const auto axes = [](const std::vector<std::string>& names) {
    return (names.size() == 1 ? "the axis " : "the axes ") + join(names, ", ");
  };
  if (!in_ref.empty() && !in_cmp.empty()) {
    return fmt::format(
        "only REF has {}, and only CMP {}; rename one with --map '{}={}', or choose a value with --where", axes(in_ref),
        axes(in_cmp), in_ref[0], in_cmp[0]);
  }
  if (!in_ref.empty() || !in_cmp.empty()) {
    const std::vector<std::string>& extra = in_cmp.empty() ? in_ref : in_cmp;
    return fmt::format("only {} has {}; choose one of its values, as with --where '{}={}'",
                       in_cmp.empty() ? "REF" : "CMP", axes(extra), extra[0],
                       *(in_cmp.empty() ? reference : compared).at(extra[0]).begin());
  }
  for (const auto& [name, values] : reference) {
    std::set<std::string> others;
    for (const std::string& value : compared.at(name)) others.insert(plain_value(value));
    if (std::ranges::any_of(values, [&](const std::string& value) { return others.contains(plain_value(value)); }))
      continue;
    return fmt::format("the sides share no value on the axis {}; rename one, as with --map '{}={}'", name,
                       *values.begin(), *compared.at(name).begin());
  }
  return "the sides ran other combinations of values, or on other devices; see --map and --where";
}

// Marks the rows of each benchmark that both sides ran, but with no row in common, as when an axis was added.
void mark_benchmarks_without_pairs(std::vector<row_pair>& pairs) {
  struct benchmark_rows {
    std::vector<row_pair*> unpaired;
    std::optional<values_by_axis> reference, compared;
    bool has_pair = false;
  };
  std::map<std::string, benchmark_rows> by_benchmark;
  for (row_pair& pair : pairs) {
    benchmark_rows& rows = by_benchmark[pair.either().benchmark];
    rows.has_pair |= pair.reference != nullptr && pair.compared != nullptr;
    if (rows.has_pair) continue;
    if (pair.unpaired.empty()) rows.unpaired.push_back(&pair);
    std::optional<values_by_axis>& side = pair.compared == nullptr ? rows.reference : rows.compared;
    if (!side) side.emplace();
    for (const auto& [name, text] : pair.either().axes) (*side)[name].insert(text);
  }
  for (const auto& [benchmark, rows] : by_benchmark) {
    if (rows.has_pair || !rows.reference || !rows.compared) continue;
    const std::string why = why_no_pairs(*rows.reference, *rows.compared);
    for (row_pair* pair : rows.unpaired) {
      pair->unpaired = fmt::format("only in {}, and no row of this benchmark has a partner: {}",
                                   pair->compared == nullptr ? "REF" : "CMP", why);
    }
  }
}

// The family becomes the benchmark, and the arguments its axes.
void split_names(timings& side) {
  for (timed_row& row : side.rows) {
    google_name split = split_google_name(row.axes.at(0).text);
    row.benchmark = std::move(split.family);
    row.axes = std::move(split.arguments);
  }
}

void rename(timings& side, const matching& names, const char* whose) {
  std::map<std::string, std::string> former;
  for (timed_row& row : side.rows) {
    const std::string before = row_text(row);
    row.benchmark = names.our_name(row.benchmark);
    row.axes = names.our_axes(row.axes);
    if (side.program == written_by::google && row.benchmark.empty() && !row.axes.empty()) {
      std::string& name = row.axes[0].text;
      const std::string family = split_google_name(name).family;
      if (name.starts_with(family)) name.replace(0, family.size(), names.our_name(family));
    }
    if (const std::string& held = former.try_emplace(row_text(row), before).first->second; held != before) {
      throw std::runtime_error(
          fmt::format(R"(--map gives two rows of {} one name: "{}" and "{}")", whose, held, before));
    }
  }
}

bool has_axis(const timings& side, const std::string& name) {
  return std::ranges::any_of(side.rows, [&](const timed_row& row) { return find_axis(row.axes, name) != nullptr; });
}

// Keeps the rows that have the wanted value. If the other side lacks the axis, it is then removed, so that the rows can
// pair.
void keep_rows_with(timings& side, const axis_value& wanted, bool keeps_axis, const char* whose) {
  std::erase_if(side.rows, [&](const timed_row& row) {
    const axis_value* axis = find_axis(row.axes, wanted.name);
    return axis != nullptr && loose_value(axis->text) != loose_value(wanted.text);
  });
  if (!has_axis(side, wanted.name)) {
    throw std::runtime_error(fmt::format("--where {}: no row of {} has that value", axes_text({wanted}), whose));
  }
  for (timed_row& row : side.rows) {
    const axis_value* axis = find_axis(row.axes, wanted.name);
    if (axis != nullptr && !keeps_axis) row.axes.erase(row.axes.begin() + (axis - row.axes.data()));
  }
}

// Gives each axis and value of `side` the spelling that it has in `model`.
void respell(timings& side, const timings& model) {
  std::map<std::string, axis_values> axes_by_benchmark;
  std::map<std::tuple<std::string, std::string, std::string>, std::string> spellings;
  for (const timed_row& row : model.rows) {
    axes_by_benchmark.try_emplace(row.benchmark, row.axes);
    for (const auto& [name, text] : row.axes) spellings.try_emplace({row.benchmark, name, loose_value(text)}, text);
  }
  for (timed_row& row : side.rows) {
    for (auto& [name, text] : row.axes) {
      if (const axis_value* theirs = find_axis(axes_by_benchmark[row.benchmark], name)) name = theirs->name;
      const auto spelt = spellings.find({row.benchmark, name, loose_value(text)});
      if (spelt != spellings.end()) text = spelt->second;
    }
  }
}

// By the axes of the same benchmark in `model`.
void name_arguments(timings& side, const timings& model) {
  std::map<std::string, axis_catalogue> known;
  for (const timed_row& row : model.rows) known[row.benchmark].add(row.axes);
  for (timed_row& row : side.rows) {
    known[row.benchmark].name_arguments(row.axes);
    for (std::size_t i = 0; i < row.axes.size(); ++i) {
      if (row.axes[i].name.empty()) row.axes[i].name = fmt::format("Axis {}", i + 1);
    }
  }
}

}  // namespace

void add_run(timings& side, timings more) {
  std::vector<timed_row> rows;
  for (const row_pair& pair : match_rows(side, more)) {
    if (pair.is_ambiguous) {
      throw std::invalid_argument(
          fmt::format("it does not have as many rows \"{}\" as the runs before it", row_text(pair.either())));
    }
    timed_row& held = rows.emplace_back(pair.either());
    if (pair.reference == nullptr || pair.compared == nullptr || held.faulty) continue;
    if (const timed_row& added = *pair.compared; added.faulty || held.runs.empty()) {
      held = added;
      held.device = pair.reference->device;
    } else {
      held.runs.insert(held.runs.end(), added.runs.begin(), added.runs.end());
    }
  }
  side.program = more.program;
  side.rows = std::move(rows);
  side.notes.insert(side.notes.end(), more.notes.begin(), more.notes.end());
  side.processes.merge(more.processes);
}

void align_names(timings& reference, timings& compared, const matching& names) {
  const bool differ = reference.program != compared.program;
  for (auto [side, whose] : {std::pair{&reference, "REF"}, std::pair{&compared, "CMP"}}) {
    if (differ && side->program == written_by::google) split_names(*side);
    if (!names.renamed.empty()) rename(*side, names, whose);
  }
  if (differ && reference.program == written_by::google) name_arguments(reference, compared);
  if (differ && compared.program == written_by::google) name_arguments(compared, reference);
  for (const axis_value& wanted : names.where) {
    const bool in_reference = has_axis(reference, wanted.name);
    const bool in_compared = has_axis(compared, wanted.name);
    if (!in_reference && !in_compared) {
      throw std::runtime_error(fmt::format("--where {}: neither side has that axis", axes_text({wanted})));
    }
    if (in_reference) keep_rows_with(reference, wanted, in_compared, "REF");
    if (in_compared) keep_rows_with(compared, wanted, in_reference, "CMP");
  }
  if (differ) respell(compared, reference);
}

bool row_pair::is_timed() const {
  return reference != nullptr && compared != nullptr && !reference->runs.empty() && !compared->runs.empty();
}

std::string row_pair::why_not_timed() const {
  std::vector<std::string> causes;
  if (!unpaired.empty()) causes.push_back(unpaired);
  if (unpaired.empty() && compared == nullptr) causes.emplace_back("only in REF");
  if (unpaired.empty() && reference == nullptr) causes.emplace_back("only in CMP");
  if (reference != nullptr && reference->runs.empty()) causes.push_back("REF " + reference->no_time);
  if (compared != nullptr && compared->runs.empty()) causes.push_back("CMP " + compared->no_time);
  return join(causes, "; ");
}

std::vector<row_pair> match_rows(const timings& reference, const timings& compared) {
  std::vector<row_pair> pairs;
  for (const timed_row& row : reference.rows) pairs.push_back({.reference = &row});
  for (const timed_row& row : compared.rows) pairs.push_back({.compared = &row});
  const auto devices = match_devices(reference, compared);
  // By their text first, so that "1.1" and "1.10" stay apart where both occur.
  pair_rows(pairs, devices, false);
  pair_rows(pairs, devices, true);
  std::erase_if(pairs, [](const row_pair& pair) { return pair.reference == nullptr && pair.compared == nullptr; });
  mark_benchmarks_without_pairs(pairs);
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
