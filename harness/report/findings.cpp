#include "report/findings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "report/numbers.hpp"
#include "statistics/accuracy.hpp"
#include "statistics/fits.hpp"
#include "statistics/paired.hpp"
#include "support/strings.hpp"

namespace lockstep::detail {
namespace {

using line = std::vector<std::string>;

line followed_by(line first, const line& rest) {
  first.insert(first.end(), rest.begin(), rest.end());
  return first;
}

std::string percent_text(double share) { return fmt::format("{:.1f}%", 100 * share); }

std::string times_said(const verdict_counts& counts) {
  line parts;
  for (const auto& [said, count] : counts)
    parts.push_back(fmt::format("{} {}", name_of(said), count == 1 ? "once" : fmt::format("{} times", count)));
  return in_a_sentence(parts);
}

const char* target_status_text(target_status stands) {
  return stands == target_status::met ? "met" : stands == target_status::missed ? "MISSED" : "not judged";
}

line bandwidth_cells(const fitted_line& fit, const platform& where) {
  if (!fit.bytes_per_second) return {"-", "-"};
  const auto peak = static_cast<double>(where.peak_bytes_per_second);
  return {fmt::format("{:.1f}", *fit.bytes_per_second / 1e9),
          peak > 0 ? percent_text(*fit.bytes_per_second / peak) : "-"};
}

line audit_cells(const call_counts& counts, std::int64_t launches) {
  const auto each = [&](std::int64_t count) {
    return fmt::format("{:.3g}", static_cast<double>(count) / static_cast<double>(launches));
  };
  return {each(counts.allocations), each(counts.frees), each(counts.synchronisations), each(counts.pool_requests),
          join(counts.functions, ", ")};
}

bool is_quiet(const call_counts& counts) {
  return counts.allocations == 0 && counts.frees == 0 && counts.synchronisations == 0;
}

// Returns whether the variant allocates, frees or synchronises in steady state, or nothing if it was not audited.
std::optional<bool> add_audit_answer(const result& contents, const std::string& variant, findings& found) {
  std::size_t audited = 0;
  std::size_t busy = 0;
  std::size_t busy_at_first = 0;
  std::set<std::string> functions;
  for (const row_result& row : contents.rows) {
    const auto audit = row.audits.find(variant);
    if (audit == row.audits.end() || !audit->second.skipped.empty()) continue;
    ++audited;
    busy += is_quiet(audit->second.steady) ? 0 : 1;
    busy_at_first += is_quiet(audit->second.first) ? 0 : 1;
    functions.insert(audit->second.steady.functions.begin(), audit->second.steady.functions.end());
  }
  if (busy > 0) {
    found.answer.push_back(fmt::format("In steady state, {} allocates, frees or synchronises on {} of {} ({}).",
                                       variant, busy, rows_text(audited),
                                       join({functions.begin(), functions.end()}, ", ")));
  } else if (audited > 0) {
    found.answer.push_back(
        fmt::format("In steady state, {} does not allocate, free or synchronise{}.", variant,
                    busy_at_first > 0 ? "; its first call does, on " + rows_text(busy_at_first) : ""));
  }
  if (std::ranges::count(contents.study.allocation_free, variant) > 0) {
    if (busy > 0) found.faults.push_back(variant + " is listed as allocation-free, and fails the audit.");
    found.flagged |= busy > 0;
    found.targets.push_back(busy > 0                         ? target_status::missed
                            : audited < contents.rows.size() ? target_status::incomplete
                                                             : target_status::met);
  }
  return audited > 0 ? std::optional(busy > 0) : std::nullopt;
}

std::string wanted_text(const harness::verdict_target& target) {
  line limits;
  if (target.least > 0) limits.push_back(fmt::format("at least {:g}%", 100 * target.least));
  if (target.most < 1) limits.push_back(fmt::format("at most {:g}%", 100 * target.most));
  line names;
  for (const verdict said : target.counted) names.emplace_back(name_of(said));
  return fmt::format("{} {}, of {} or more", join(limits, " and "), join(names, " or "), target.verdicts);
}

}  // namespace

std::string in_a_sentence(std::vector<std::string> parts) {
  if (parts.size() < 2) return join(parts, "");
  const std::string last = parts.back();
  parts.pop_back();
  return join(parts, ", ") + " and " + last;
}

std::string cache_suffix(flush mode) {
  return mode == flush::nvbench ? "" : mode == flush::clean ? ", clean flush" : ", hot cache";
}

std::string verdict_and_why(const row_verdict& given) {
  return name_of(given.said) + (given.why.empty() ? "" : ": " + given.why);
}

findings verdict_findings(const result& contents) {
  const flush mode = main_flush(contents);
  findings found;
  for (const harness::comparison& pair : contents.study.comparisons) {
    table shown{
        .title = fmt::format("Verdicts on {} against {}{}", pair.contender, pair.baseline, cache_suffix(mode)),
        .header = followed_by(contents.study.axes, {"Processes", "Speed-up", "95% interval", "Verdict", "Why"})};
    verdict_counts counts;
    const std::vector<std::optional<row_verdict>> row_verdicts = paired_verdicts(contents, pair, mode);
    for (std::size_t row = 0; row < row_verdicts.size(); ++row) {
      if (!row_verdicts[row]) continue;
      const row_verdict& given = *row_verdicts[row];
      ++counts[given.said];
      shown.lines.push_back(followed_by(
          contents.rows[row].description.values,
          {std::to_string(runs_of(contents.rows[row])), ratio_text(1 / given.ratio),
           ratio_text(1 / given.high) + " to " + ratio_text(1 / given.low), name_of(given.said), given.why}));
    }
    if (counts.empty()) continue;
    found.tables.push_back(std::move(shown));
    found.flagged |= contents.study.flags_slow_rows && counts.contains(verdict::slow);
  }
  return found;
}

findings fit_findings(const result& contents) {
  const line axes(contents.study.axes.begin(), contents.study.axes.end() - 1);
  table fits{.title = "Least-squares fits of a fixed cost and a bandwidth",
             .header = followed_by(axes, {"Variant", "Fixed us", "GB/s", "Of the peak", "Worst error"})};
  table crossings{.title = "Sizes at which the fits cross",
                  .header = followed_by(axes, {"Items", "Faster below", "Faster above"})};
  for (const series_fit& series : fit_series(contents)) {
    for (const auto& [variant, fit] : series.lines) {
      line cells = followed_by({variant, time_text(fit.fixed_us)}, bandwidth_cells(fit, contents.measured_on));
      cells.push_back(percent_text(fit.worst_error));
      fits.lines.push_back(followed_by(series.values, cells));
    }
    for (const crossing& found : series.crossings) {
      crossings.lines.push_back(followed_by(
          series.values, {fmt::format("2^{:.1f}", std::log2(found.items)), found.faster_below, found.faster_above}));
    }
  }
  return {.tables = {std::move(fits), std::move(crossings)}};
}

findings audit_findings(const result& contents) {
  table shown{.title = "Calls inside the timed region, for each launch",
              .header = followed_by(contents.study.axes, {"Variant", "Launch", "Allocations", "Frees",
                                                          "Synchronisations", "Pool requests", "Through"})};
  for (const row_result& row : contents.rows) {
    for (const std::string& variant : contents.study.variants) {
      if (!row.audits.contains(variant)) continue;
      const variant_audit& audit = row.audits.at(variant);
      const auto add = [&](const char* launch, const line& cells) {
        shown.lines.push_back(followed_by(followed_by(row.description.values, {variant, launch}), cells));
      };
      if (audit.skipped.empty()) {
        add("first", audit_cells(audit.first, 1));
        add("steady", audit_cells(audit.steady, audit.steady_launches));
      } else {
        add("not audited", {"-", "-", "-", "-", audit.skipped});
      }
    }
  }
  findings found{.tables = {std::move(shown)}};
  line busy, quiet;
  for (const std::string& variant : contents.study.variants) {
    if (const std::optional<bool> is_busy = add_audit_answer(contents, variant, found))
      (*is_busy ? busy : quiet).push_back(variant);
  }
  if (!busy.empty()) {
    found.overview = {
        fmt::format("Once warm, {}{} still {}.", quiet.empty() ? "" : "only ", in_a_sentence(busy),
                    busy.size() == 1 ? "allocates, frees or synchronises" : "allocate, free or synchronise")};
  } else if (!quiet.empty()) {
    found.overview = {"Once warm, no variant allocates, frees or synchronises."};
  }
  return found;
}

findings accuracy_findings(const result& contents) {
  findings found;
  table targets{.title = "Targets for the verdicts",
                .header = {"Target", "Wanted", "lockstep", "NVBench's rule", "NVBench's robust rule", "Verdict"}};
  for (const harness::comparison& pair : contents.study.comparisons) {
    const bool ran_alone = std::ranges::any_of(contents.rows, [](const row_result& row) { return !row.alone.empty(); });
    if (!ran_alone &&
        !std::ranges::count(contents.study.verdict_targets, pair.name, &harness::verdict_target::comparison))
      continue;
    const verdicts_by_rule counts = count_verdicts(contents, pair);
    line usual;
    for (const auto& [rule, said] : {std::pair{"our rule", &counts.ours},
                                     {"NVBench's rule", &counts.nvbench},
                                     {"NVBench's robust rule", &counts.robust}}) {
      if (said->empty()) continue;
      found.answer.push_back(fmt::format("On {}, {} said {}.", pair.name, rule, times_said(*said)));
      const verdict commonest = std::ranges::max_element(*said, {}, &verdict_counts::value_type::second)->first;
      usual.push_back(fmt::format("{} said {} in {}{}", rule, name_of(commonest),
                                  percent_text(share_of(*said, {commonest}).value()),
                                  usual.empty() ? " of cases" : ""));
    }
    if (!usual.empty()) found.overview.push_back(fmt::format("On {}, {}.", pair.name, in_a_sentence(usual)));
    for (const harness::verdict_target& target : contents.study.verdict_targets) {
      if (target.comparison != pair.name) continue;
      const auto cell = [&](const verdict_counts& said) {
        const share counted = share_of(said, target.counted);
        return counted.of == 0 ? "-"
                               : fmt::format("{} ({} of {})", percent_text(counted.value()), counted.count, counted.of);
      };
      found.targets.push_back(target_status_of(counts.ours, target));
      targets.lines.push_back({target.name, wanted_text(target), cell(counts.ours), cell(counts.nvbench),
                               cell(counts.robust), target_status_text(found.targets.back())});
    }
  }
  if (const std::optional<double>& most = contents.study.most_seconds_per_row) {
    const std::optional<double> ours = seconds_per_row(contents);
    const std::optional<double> alone = seconds_per_row_alone(contents);
    const auto cell = [](std::optional<double> seconds) { return seconds ? fmt::format("{:.3f} s", *seconds) : "-"; };
    const std::string both_sides = cell(alone ? std::optional(2 * *alone) : std::nullopt);
    const bool is_whole = std::ranges::all_of(
        contents.rows, [](const row_result& row) { return runs_of(row) >= processes_for_a_verdict; });
    found.targets.push_back(!ours || !is_whole ? target_status::incomplete
                            : *ours <= *most   ? target_status::met
                                               : target_status::missed);
    targets.lines.push_back({"cost", fmt::format("at most {:g} s a row", *most), cell(ours), both_sides, both_sides,
                             target_status_text(found.targets.back())});
  }
  found.tables = {std::move(targets)};
  return found;
}

}  // namespace lockstep::detail
