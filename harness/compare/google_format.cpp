// Google Benchmark's JSON.
#include <map>

#include "compare/formats.hpp"

namespace lockstep::detail {
namespace {

struct google_entries {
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
std::pair<std::string, std::string> google_names(const json_node& entry) {
  const std::string name = entry.at("name").text();
  if (entry.text_or("run_type", "") == "iteration") return {name, ""};
  for (const std::string aggregate : {"mean", "median", "stddev", "cv", "BigO", "RMS"}) {
    if (name.ends_with("_" + aggregate)) return {name.substr(0, name.size() - aggregate.size() - 1), aggregate};
  }
  return {entry.text_or("run_name", name), entry.text_or("aggregate_name", "")};
}

void finish_google_row(google_entries& entries, timed_row& row) {
  if (row.faulty) return;
  if (!entries.repetitions.empty()) {
    row.summary = summarise_samples(std::move(entries.repetitions));
    if (row.summary.count < 5) row.summary = {.mean = row.summary.mean, .count = row.summary.count};
  } else if (entries.aggregates.contains("mean")) {
    row.summary = {.mean = entries.aggregates["mean"], .count = entries.count};
    if (entries.aggregates.contains("stddev")) row.summary.noise = entries.aggregates["stddev"] / row.summary.mean;
  } else {
    return;
  }
  row.runs = {reading_of(row.summary)};
}

}  // namespace

timings read_google(const json_node& root) {
  if (const auto context = root.find("context"))
    require_version_1(context->find("json_schema_version"), "Google Benchmark's");
  timings found;
  std::vector<google_entries> entries;
  std::map<std::string, std::size_t> places;
  for (const json_node& entry : root.list("benchmarks")) {
    const auto [name, aggregate] = google_names(entry);
    if (aggregate == "BigO" || aggregate == "RMS") continue;
    const std::size_t place = places.try_emplace(name, places.size()).first->second;
    if (place == entries.size()) {
      entries.emplace_back();
      found.rows.push_back({.axes = {{"Benchmark", name}},
                            .where = name.find("/manual_time") == std::string::npos ? timed_on::host : timed_on::gpu,
                            .no_time = "has no time"});
    }
    timed_row& row = found.rows[place];
    if (entry.is_set("error_occurred")) {
      row.faulty = true;
      row.no_time = "failed: " + entry.text_or("error_message", "no reason given");
    } else if (entry.is_set("skipped")) {
      row.no_time = "skipped: " + entry.text_or("skip_message", "no reason given");
    } else if (const std::optional<double> time = google_time_us(entry); time && aggregate.empty()) {
      entries[place].repetitions.push_back(*time);
    } else if (time) {
      entries[place].aggregates[aggregate] = *time;
      if (const auto count = entry.find("repetitions")) entries[place].count = count_in(*count);
    }
  }
  for (std::size_t i = 0; i < entries.size(); ++i) finish_google_row(entries[i], found.rows[i]);
  return found;
}

}  // namespace lockstep::detail
