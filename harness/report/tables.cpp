#include "report/tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>

#include "report/findings.hpp"
#include "report/numbers.hpp"
#include "report/rates.hpp"
#include "statistics/medians.hpp"
#include "statistics/targets.hpp"
#include "support/strings.hpp"

namespace lockstep::detail {
namespace {

std::optional<double> ratio_of(const row_result& row, const harness::comparison& pair, flush mode) {
  return median_ratio(paired_medians(row, pair.baseline, pair.contender, mode));
}

std::optional<double> published_us(const row_result& row, const std::string& variant) {
  const auto& published = row.description.published_us;
  return published.contains(variant) ? std::optional(published.at(variant)) : std::nullopt;
}

bool was_set_up(const row_result& row) {
  return std::ranges::any_of(row.measurements, [](const measurement& taken) { return taken.skipped.empty(); });
}

bool is_only_code(const result& contents) { return contents.runs.empty() && !contents.code.made.empty(); }

std::size_t faulty_rows(const result& contents, const std::string& variant) {
  return std::ranges::count_if(contents.rows, [&](const row_result& row) { return is_faulty(row, variant); });
}

table times_table(const result& contents) {
  const harness::study_description& study = contents.study;
  const auto is_published = [&](const std::string& variant) {
    return std::ranges::any_of(contents.rows, [&](const auto& row) { return published_us(row, variant).has_value(); });
  };
  std::vector<std::string> published;
  std::ranges::copy_if(study.variants, std::back_inserter(published), is_published);

  table times{.title = "Median times in microseconds" + cache_suffix(main_flush(contents)) + ", and speed-ups",
              .header = study.axes};
  for (const std::string& variant : published) times.header.push_back(variant + ", published");
  for (const std::string& variant : study.variants) times.header.push_back(variant);
  const std::vector<flush> modes = flushes_in(contents);
  for (const flush mode : modes) {
    for (const harness::comparison& pair : study.comparisons) {
      const bool is_taken = std::ranges::count(study.variants, pair.name) > 0;
      times.header.push_back(pair.name + (is_taken ? " speed-up" : "") + cache_suffix(mode));
    }
  }
  const std::vector<std::string> with_scratch = study.shows_scratch ? study.variants : std::vector<std::string>{};
  for (const std::string& variant : with_scratch) times.header.push_back(variant + ", bytes of scratch");

  for (const row_result& row : contents.rows) {
    if (!was_set_up(row)) continue;
    std::vector<std::string>& line = times.lines.emplace_back(row.description.values);
    for (const std::string& variant : published) line.push_back(time_text(published_us(row, variant)));
    for (const std::string& variant : study.variants) {
      const std::string why = why_no_time(row, variant);
      line.push_back(why.empty() ? time_text(median_us(row, variant, modes[0])) : why.substr(0, why.find(':')));
    }
    for (const flush mode : modes) {
      for (const harness::comparison& pair : study.comparisons) line.push_back(ratio_text(ratio_of(row, pair, mode)));
    }
    for (const std::string& variant : with_scratch) {
      line.push_back(why_no_time(row, variant).empty() ? std::to_string(scratch_bytes(row, variant)) : "-");
    }
  }
  return times;
}

table no_time_table(const result& contents) {
  std::map<std::pair<std::string, std::string>, std::vector<const row_result*>> rows_by_reason;
  for (const row_result& row : contents.rows) {
    if (row.measurements.empty()) continue;
    for (const std::string& variant : contents.study.variants) {
      const std::string why = why_no_time(row, variant);
      if (why.empty()) continue;
      rows_by_reason[{was_set_up(row) ? variant : "all", why}].push_back(&row);
      if (!was_set_up(row)) break;
    }
  }
  table reasons{.title = "Without a time", .header = {"Variant", "Why", "Rows", "First row"}};
  for (const auto& [key, rows] : rows_by_reason) {
    reasons.lines.push_back(
        {key.first, key.second, std::to_string(rows.size()), join(rows[0]->description.values, " ")});
  }
  return reasons;
}

table host_table(const result& contents) {
  table host{.title = "Host time per call, in microseconds",
             .header = {"Variant", "Median row", "Fastest row", "Slowest row"}};
  for (const std::string& variant : contents.study.variants) {
    std::vector<double> times;
    for (const row_result& row : contents.rows) {
      if (const auto time = host_us(row, variant)) times.push_back(*time);
    }
    if (times.empty()) continue;
    const auto [least, most] = std::ranges::minmax(times);
    host.lines.push_back({variant, time_text(median(times)), time_text(least), time_text(most)});
  }
  return host;
}

table provenance_table(const result& contents) {
  const platform& where = contents.measured_on;
  table provenance{.title = "Provenance", .header = {"What", "Which"}};
  provenance.lines = {
      {"GPU", fmt::format("{}, compute capability {}, {} multiprocessors, {} MiB of L2", where.gpu,
                          where.compute_capability, where.multiprocessors, where.l2_bytes >> 20)},
      {"Driver", where.driver},
      {"Toolkit", fmt::format("{} with {}, for {}", where.toolkit, where.host_compiler, where.architectures)},
  };
  for (const auto& [name, version] : where.libraries) provenance.lines.push_back({name, version});
  provenance.lines.push_back({"Commit", where.commit});
  constexpr std::size_t most_listed = 12;
  for (std::size_t i = 0; i < std::min(contents.runs.size(), most_listed); ++i) {
    provenance.lines.push_back(
        {"Process", fmt::format("{}, seed {}", contents.runs[i].started, contents.runs[i].seed)});
  }
  if (contents.runs.size() > most_listed) {
    provenance.lines.push_back({"Processes", fmt::format("{} more, the last at {}", contents.runs.size() - most_listed,
                                                         contents.runs.back().started)});
  }
  return provenance;
}

std::string wanted_text(const harness::target& target, const judgement& part) {
  if (part.judged == judgement::part::mean) {
    return fmt::format("{}at least {:.4g}", part.rows == 1 ? "" : "mean ", target.mean.value_or(0));
  }
  std::vector<std::string> limits;
  if (target.floor) limits.push_back(fmt::format("at least {:.4g}", *target.floor));
  if (target.extra_us) limits.push_back(fmt::format("at most {:+} us", *target.extra_us));
  return "each row " + join(limits, " or ");
}

std::string worst_figure(const harness::target& target, const judgement& part) {
  if (part.worst == nullptr) return "-";
  std::vector<std::string> figures;
  const bool each_row = part.judged == judgement::part::each_row;
  if (!each_row || target.floor) figures.push_back(ratio_text(part.worst_ratio));
  if (each_row && target.extra_us) figures.push_back(fmt::format("{:+.2f} us", part.worst_extra_us));
  return join(figures, ", ");
}

std::string verdict_text(const judgement& part) {
  switch (part.verdict) {
    case target_status::met:
      return "met";
    case target_status::within_noise:
      return "met within noise";
    case target_status::incomplete:
      if (part.rows_timed < part.rows)
        return fmt::format("not judged: {} of {} timed", part.rows_timed, rows_text(part.rows));
      return fmt::format("not judged: fewer than {} processes", processes_for_a_verdict);
    case target_status::missed:
      break;
  }
  if (part.rows_faulty > 0) return "MISSED: wrong or failed on " + rows_text(part.rows_faulty);
  return part.rows_missing_limit > 0 ? "MISSED on " + rows_text(part.rows_missing_limit) : "MISSED";
}

table targets_table(const result& contents) {
  table targets{.title = "Targets",
                .header = {"Target", "Rows", "Wanted", "Flush", "Measured", "Worst row", "Verdict"}};
  for (const harness::target& target : contents.study.targets) {
    for (const judgement& part : judge(contents, target)) {
      const bool is_mean = part.judged == judgement::part::mean;
      std::string worst = part.worst != nullptr ? join(part.worst->description.values, " ") : "-";
      if (is_mean && part.rows_timed > 1) worst += " (" + worst_figure(target, part) + ")";
      targets.lines.push_back({target.name, std::to_string(part.rows), wanted_text(target, part), name_of(part.mode),
                               is_mean ? ratio_text(part.mean) : worst_figure(target, part), worst,
                               verdict_text(part)});
    }
  }
  return targets;
}

// What was found beyond the times, in the order in which it is shown.
std::vector<findings> further_findings(const result& contents, const report_options& options) {
  return {rate_findings(contents), options.judges_targets ? accuracy_findings(contents) : findings{},
          audit_findings(contents), verdict_findings(contents), fit_findings(contents)};
}

}  // namespace

std::string where_and_when(const result& contents) {
  if (is_only_code(contents)) return contents.code.made + " Nothing was timed.";
  if (contents.runs.empty()) return "Nothing has been measured yet.";
  const std::string first = std::ranges::min(contents.runs, {}, &run::started).started;
  // In a user's benchmark, the commit does not identify the kernels.
  const char* whose = contents.measured_on.libraries.contains("Program") ? "with lockstep " : "";
  return fmt::format("Recorded on {}, {}, {}at commit {}, in {}.", contents.measured_on.gpu,
                     first.substr(0, first.find('T')), whose, contents.measured_on.commit,
                     count_of(contents.runs.size(), "process", "processes"));
}

std::vector<target_status> target_statuses(const result& contents, const report_options& options) {
  if (!options.judges_targets) return {};
  std::vector<target_status> all;
  for (const harness::target& target : contents.study.targets) {
    // A target has the status of its worst part.
    all.push_back(std::ranges::max(judge(contents, target), {}, &judgement::verdict).verdict);
  }
  for (const findings& found : {accuracy_findings(contents), audit_findings(contents)})
    all.insert(all.end(), found.targets.begin(), found.targets.end());
  return all;
}

std::vector<std::string> notes(const result& contents) {
  if (is_only_code(contents)) return contents.study.notes;
  std::vector<std::string> sentences = contents.study.notes;
  if (const harness::margin& margin = contents.study.margin; margin != harness::margin{}) {
    sentences.push_back(
        fmt::format("The margin is {:g}% or {:g} us, whichever is larger.", 100 * margin.share, margin.us));
  }
  const auto is_not_run = [](const row_result& row) { return row.measurements.empty(); };
  if (const auto not_run = std::ranges::count_if(contents.rows, is_not_run); not_run > 0) {
    sentences.push_back(fmt::format("Not run: {} of the study's {}.", not_run, rows_text(contents.rows.size())));
  }
  const auto has_drops = [](const row_result& row) { return clock_drops(row) > 0; };
  if (const auto rows = std::ranges::count_if(contents.rows, has_drops); rows > 0) {
    std::size_t drops = 0;
    for (const row_result& row : contents.rows) drops += clock_drops(row);
    sentences.push_back(fmt::format("The GPU's clock dropped during {} of {}; they were taken again.",
                                    count_of(drops, "round", "rounds"), rows_text(rows)));
  }
  return sentences;
}

std::vector<table> tables(const result& contents, const report_options& options) {
  std::vector<table> all = contents.code.tables;
  if (!is_only_code(contents)) all.insert(all.end(), {times_table(contents), no_time_table(contents)});
  for (findings& found : further_findings(contents, options)) std::ranges::move(found.tables, std::back_inserter(all));
  if (!is_only_code(contents)) all.insert(all.end(), {host_table(contents), provenance_table(contents)});
  if (!is_only_code(contents) && options.judges_targets) all.push_back(targets_table(contents));
  std::erase_if(all, [](const table& one) { return one.lines.empty(); });
  return all;
}

bool flagged(const result& contents, const report_options& options) {
  const auto is_ever_faulty = [&](const std::string& variant) { return faulty_rows(contents, variant) > 0; };
  const std::vector<findings> further = further_findings(contents, options);
  return std::ranges::any_of(contents.study.variants, is_ever_faulty) ||
         std::ranges::any_of(further, &findings::flagged) ||
         std::ranges::count(target_statuses(contents, options), target_status::missed) > 0;
}

}  // namespace lockstep::detail
