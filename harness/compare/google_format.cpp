// Google Benchmark's JSON.
#include <algorithm>
#include <map>
#include <set>

#include "compare/formats.hpp"

namespace lockstep::detail {
namespace {

// All that the file says about one benchmark.
struct google_entries {
  timed_row row;
  std::pair<std::size_t, std::size_t> registered;  // its family, and its place in that
  std::set<std::string> seen;                      // the numbers of its repetitions, and the names of its aggregates
  std::vector<double> repetitions;
  std::map<std::string, double> aggregates;
  std::size_t count = 0;
};

std::optional<double> google_time_us(const json_node& entry) {
  static const std::map<std::string, double> units{{"ns", 1e-3}, {"us", 1}, {"ms", 1e3}, {"s", 1e6}};
  const auto unit = units.find(entry.text_or("time_unit", "ns"));
  if (unit == units.end()) entry.at("time_unit").refuse("should be ns, us, ms or s");
  const std::optional<json_node> time = entry.find("real_time");
  return time && is_a_time(time->number() * unit->second) ? std::optional(time->number() * unit->second) : std::nullopt;
}

// The benchmark's name, and the aggregate's if it is one. Old files mark an aggregate only by the end of its name.
std::pair<std::string, std::string> google_names(const json_node& entry, const std::set<std::string>& all_names) {
  const std::string name = entry.at("name").text();
  const std::string type = entry.text_or("run_type", "");
  if (type == "iteration") return {name, ""};
  if (const std::string aggregate = entry.text_or("aggregate_name", ""); !aggregate.empty()) {
    const std::size_t length = name.size() - (name.ends_with("_" + aggregate) ? aggregate.size() + 1 : 0);
    return {entry.text_or("run_name", name.substr(0, length)), aggregate};
  }
  for (const std::string aggregate : {"mean", "median", "stddev", "cv", "BigO", "RMS"}) {
    if (!name.ends_with("_" + aggregate)) continue;
    // A benchmark may itself be called running_mean.
    const std::string base = name.substr(0, name.size() - aggregate.size() - 1);
    if (!type.empty() || all_names.contains(base + "_stddev") || all_names.contains(base + "_BigO"))
      return {base, aggregate};
  }
  return {entry.text_or("run_name", name), type.empty() ? "" : name};
}

void add_entry(google_entries& entries, const json_node& entry, const std::string& aggregate) {
  if (entry.is_set("error_occurred")) {
    entries.row.faulty = true;
    entries.row.no_time = "failed: " + entry.text_or("error_message", "no reason given");
  } else if (entry.is_set("skipped")) {
    entries.row.skipped = true;
    if (!entries.row.faulty) entries.row.no_time = "skipped: " + entry.text_or("skip_message", "no reason given");
  } else if (const std::optional<double> time = google_time_us(entry); time && aggregate.empty()) {
    entries.repetitions.push_back(*time);
  } else if (time) {
    entries.aggregates[aggregate] = *time;
    if (const auto count = entry.find("repetitions")) entries.count = count_in(*count);
  }
}

timed_row finish_google_row(google_entries entries) {
  timed_row& row = entries.row;
  if (row.faulty) return row;
  if (!entries.repetitions.empty()) {
    row.summary = summarise_samples(std::move(entries.repetitions));
    if (row.summary.count < 5) row.summary = {.mean = row.summary.mean, .count = row.summary.count};
  } else if (entries.aggregates.contains("mean")) {
    row.summary = {.mean = entries.aggregates["mean"], .count = entries.count};
    if (entries.aggregates.contains("stddev")) row.summary.noise = entries.aggregates["stddev"] / row.summary.mean;
  } else {
    return row;
  }
  row.runs = {estimate_of(row.summary)};
  return row;
}

}  // namespace

timings read_google(const json_node& root) {
  if (const auto context = root.find("context"))
    require_version_1(context->find("json_schema_version"), "Google Benchmark's");
  const std::vector<json_node> listed = root.list("benchmarks");
  std::set<std::string> all_names;
  for (const json_node& entry : listed) all_names.insert(entry.at("name").text());

  std::vector<google_entries> benchmarks;
  std::map<std::pair<std::string, std::pair<std::size_t, std::size_t>>, std::size_t> places;
  for (const json_node& entry : listed) {
    const auto [name, aggregate] = google_names(entry, all_names);
    if (aggregate == "BigO" || aggregate == "RMS") continue;
    const auto index = [&](const char* field) { return entry.find(field) ? count_in(entry.at(field)) : 0; };
    const std::pair registered{index("family_index"), index("per_family_instance_index")};

    // Two benchmarks may have one name. A file without those indices shows it by starting the repetitions again.
    const std::string mark = aggregate.empty() ? entry.text_or("repetition_index", "") : aggregate;
    std::size_t& place = places.try_emplace({name, registered}, benchmarks.size()).first->second;
    if (place < benchmarks.size() && !mark.empty() && benchmarks[place].seen.contains(mark)) place = benchmarks.size();
    if (place == benchmarks.size()) {
      const timed_on where = name.find("/manual_time") == std::string::npos ? timed_on::host : timed_on::gpu;
      benchmarks.push_back({{.axes = {{"Benchmark", name}}, .where = where, .no_time = "has no time"}, registered});
    }
    benchmarks[place].seen.insert(mark);
    add_entry(benchmarks[place], entry, aggregate);
  }
  // Random interleaving writes benchmarks in a different order each time. Restore the order of registration, by which
  // benchmarks of the same name are paired.
  std::ranges::stable_sort(benchmarks, {}, &google_entries::registered);
  timings found{.program = written_by::google};
  for (google_entries& entries : benchmarks) found.rows.push_back(finish_google_row(std::move(entries)));
  return found;
}

}  // namespace lockstep::detail
