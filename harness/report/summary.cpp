#include "report/summary.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "report/answer.hpp"
#include "report/rates.hpp"
#include "report/tables.hpp"
#include "statistics/fits.hpp"
#include "statistics/medians.hpp"
#include "statistics/paired.hpp"
#include "storage/encoding.hpp"

namespace lockstep::detail {
namespace {

using nlohmann::json;
using stored::encode;

json summarise_row(const result& contents, const row_result& row, const std::vector<flush>& modes) {
  const harness::study_description& study = contents.study;
  json summary = json::object();
  summary["values"] = encode(row.description.values);
  summary["items"] = row.description.items;
  summary["bytes"] = row.description.bytes;
  summary["flops"] = row.description.flops;
  summary["peak_flops_per_second"] = encode(peak_flops_of(contents.measured_on, row.description));
  summary["processes"] = runs_of(row);
  summary["published_us"] = encode(row.description.published_us);
  summary["clock_drops"] = clock_drops(row);
  summary["audits"] = encode(row.audits);
  for (const std::string& variant : study.variants) {
    summary["host_us"][variant] = encode(host_us(row, variant));
    summary["no_time"][variant] = why_no_time(row, variant);
    const rates reached = rates_of(row, variant, modes[0]);
    summary["bytes_per_second"][variant] = encode(reached.bytes_per_second);
    summary["flops_per_second"][variant] = encode(reached.flops_per_second);
  }
  for (const flush mode : modes) {
    json& times = summary["median_us"][name_of(mode)] = json::object();
    json& ratios = summary["ratios"][name_of(mode)] = json::object();
    for (const std::string& variant : study.variants) times[variant] = encode(median_us(row, variant, mode));
    for (const harness::comparison& pair : study.comparisons) {
      ratios[pair.name] = encode(median_ratio(paired_medians(row, pair.baseline, pair.contender, mode)));
    }
  }
  return summary;
}

void add_intervals(const result& contents, flush mode, json& rows) {
  for (json& row : rows) row["intervals"][name_of(mode)] = json::object();
  for (const harness::comparison& pair : contents.study.comparisons) {
    const std::vector<std::optional<row_verdict>> row_verdicts = paired_verdicts(contents, pair, mode);
    for (std::size_t row = 0; row < row_verdicts.size(); ++row) {
      json& entry = rows[row]["intervals"][name_of(mode)][pair.name];
      if (!row_verdicts[row]) continue;
      entry["ratio"] = 1 / row_verdicts[row]->ratio;
      entry["low"] = 1 / row_verdicts[row]->high;
      entry["high"] = 1 / row_verdicts[row]->low;
      entry["verdict"] = name_of(row_verdicts[row]->said);
      entry["why"] = row_verdicts[row]->why;
    }
  }
}

void add_time_intervals(const result& contents, flush mode, json& rows) {
  for (const std::string& variant : contents.study.variants) {
    const std::vector<std::optional<time_interval>> intervals = time_intervals(contents, variant, mode);
    for (std::size_t row = 0; row < intervals.size(); ++row) {
      json& entry = rows[row]["time_intervals"][name_of(mode)][variant];
      if (!intervals[row]) continue;
      entry["us"] = intervals[row]->us;
      entry["low"] = intervals[row]->low;
      entry["high"] = intervals[row]->high;
    }
  }
}

json summarise_fits(const result& contents) {
  json all = json::array();
  for (const series_fit& series : fit_series(contents)) {
    json& entry = all.emplace_back();
    entry["values"] = encode(series.values);
    for (const auto& [variant, line] : series.lines) {
      json& fitted = entry["variants"][variant];
      fitted["fixed_us"] = line.fixed_us;
      fitted["us_per_item"] = line.us_per_item;
      fitted["bytes_per_second"] = encode(line.bytes_per_second);
      fitted["worst_error"] = line.worst_error;
    }
    entry["crossings"] = json::array();
    for (const crossing& found : series.crossings) {
      json& crossed = entry["crossings"].emplace_back();
      crossed["items"] = found.items;
      crossed["faster_below"] = found.faster_below;
      crossed["faster_above"] = found.faster_above;
    }
  }
  return all;
}

// The samples of a few rows, from the smallest to the largest. All of them would make the summary as large as the file.
json shown_samples(const result& contents, flush mode) {
  constexpr std::size_t most_rows = 4;
  constexpr std::size_t most_set_ups = 8;
  constexpr std::size_t most_samples = 100;
  std::vector<const row_result*> timed;
  for (const row_result& row : contents.rows) {
    const auto has_time = [&](const std::string& variant) { return median_us(row, variant, mode).has_value(); };
    if (std::ranges::any_of(contents.study.variants, has_time)) timed.push_back(&row);
  }
  std::ranges::stable_sort(timed, {}, [](const row_result* row) { return row->description.items; });

  json shown = json::array();
  const std::size_t count = std::min(most_rows, timed.size());
  for (std::size_t i = 0; i < count; ++i) {
    const row_result& row = *timed[i * (timed.size() - 1) / std::max<std::size_t>(count - 1, 1)];
    json& entry = shown.emplace_back();
    entry["values"] = encode(row.description.values);
    entry["us"] = json::object();
    for (const std::string& variant : contents.study.variants) {
      for (std::size_t set_up = 0; set_up < std::min(most_set_ups, row.measurements.size()); ++set_up) {
        const auto* ns = is_faulty(row, variant) ? nullptr : samples_of(row.measurements[set_up], variant, mode);
        if (ns == nullptr) continue;
        json& times = entry["us"][variant].emplace_back();
        for (std::size_t k = 0; k < std::min(most_samples, ns->size()); ++k)
          times.push_back(static_cast<double>((*ns)[k]) / 1000);
      }
    }
  }
  return shown;
}

json summarise_headline(const result& contents) {
  json entry;
  if (const std::optional<mean_speed_up> found = headline(contents)) {
    entry["baseline"] = found->pair.baseline;
    entry["contender"] = found->pair.contender;
    entry["mean"] = found->mean;
    entry["least"] = found->least;
    entry["most"] = found->most;
  }
  return entry;
}

json summarise(const result& contents, const report_options& options) {
  json summary = encode(contents.study);
  summary["platform"] = encode(contents.measured_on);
  summary["recorded"] = where_and_when(contents);
  summary["overview"] = encode(overview(contents, options));
  summary["headline"] = summarise_headline(contents);
  summary["faulty"] = has_faults(contents);
  summary["answer"] = encode(answer(contents, options));
  summary["notes"] = encode(notes(contents));
  summary["flagged"] = flagged(contents, options);
  summary["tables"] = encode(tables(contents, options));
  const std::vector<flush> modes = flushes_in(contents);
  summary["cache"] = name_of(modes[0]);
  summary["fits"] = summarise_fits(contents);
  summary["samples"] = shown_samples(contents, modes[0]);

  json rows = json::array();
  for (const row_result& row : contents.rows) rows.push_back(summarise_row(contents, row, modes));
  for (const flush mode : modes) {
    add_intervals(contents, mode, rows);
    add_time_intervals(contents, mode, rows);
  }
  summary["rows"] = json::array();
  for (json& row : rows) {
    if (row["processes"] != 0) summary["rows"].push_back(std::move(row));
  }
  return summary;
}

}  // namespace

std::string summary_json(std::span<const result> results, const report_options& options) {
  json studies = json::array();
  for (const result& contents : results) studies.push_back(summarise(contents, options));
  return fmt::format("{{\"format\":\"lockstep-summary\",\"version\":1,\"studies\":{}}}\n", stored::one_a_line(studies));
}

}  // namespace lockstep::detail
