#include "compare/rederive.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "report/numbers.hpp"
#include "statistics/nvbench_rules.hpp"

namespace lockstep::detail {
namespace {

using enum verdict;

// The range of changes that is consistent with the rounded times, their difference and the percentage.
bounds change_of(const published_row& row) {
  const bounds& reference = *row.reference.value;
  bounds change{row.compared.value->low / reference.high - 1, row.compared.value->high / reference.low - 1};
  const auto confine = [&](double low, double high) {
    constexpr double slack = 1e-12;  // for the rounding of this arithmetic
    change = {std::max(change.low, low - slack), std::min(change.high, high + slack)};
  };
  if (const auto& by = row.difference) {
    confine(std::min(by->low / reference.low, by->low / reference.high),
            std::max(by->high / reference.low, by->high / reference.high));
  }
  if (row.change) confine(row.change->low, row.change->high);
  return change;
}

// The smaller of the two noises. Nothing if it is infinite, as NVBench prints it for fewer than five samples.
std::optional<bounds> noise_of(const published_row& row) {
  const auto &one = row.reference.noise, &other = row.compared.noise;
  if (!one || !other || std::isinf(std::min(one->high, other->high))) return std::nullopt;
  return bounds{std::max(std::min(one->low, other->low), 0.0), std::min(one->high, other->high)};
}

std::vector<verdict> by_usual_rule(const published_row& row, const bounds& change) {
  const std::optional<bounds> noise = noise_of(row);
  if (!noise) return {unsure};
  const bool is_time = row.in.grows_with_time();
  std::vector<verdict> possible;
  if (change.low < -noise->low) possible.push_back(is_time ? fast : slow);
  if (change.low <= noise->high && change.high >= -noise->high) possible.push_back(same);
  if (change.high > noise->low) possible.push_back(is_time ? slow : fast);
  if (noise->low == 0) possible.push_back(unsure);
  return possible;
}

// The samples and clock rates, which the table lacks, can turn any verdict into AMBG.
std::vector<verdict> by_robust_rule(const published_row& row, const bounds& change) {
  constexpr double apart = 1 + robust_tolerance;
  std::vector<verdict> possible;
  if (row.reference.least.high >= row.compared.third_quartile.low * apart) possible.push_back(fast);
  if (1 + change.low <= apart && 1 + change.high >= 1 / apart) possible.push_back(same);
  if (row.compared.least.high >= row.reference.third_quartile.low * apart) possible.push_back(slow);
  possible.push_back(unsure);
  return possible;
}

// Older scripts print PASS for SAME, and FAIL for a change either way.
bool is_printed_as(verdict said, const std::string& status) {
  if (said == unsure) return status == "AMBG" || status == "????";
  return status == name_of(said) || status == (said == same ? "PASS" : "FAIL");
}

// The printed percentage, or else what the printed figures give.
double likely_change(const published_row& row, const rederived& found) {
  if (row.change && !found.possible.empty()) return row.change->middle();
  return std::clamp(row.compared.value->middle() / row.reference.value->middle() - 1, found.change.low,
                    found.change.high);
}

std::string why_no_verdict(const published_row& row) {
  if (!row.failure.empty()) return row.failure;
  if (row.form == row_form::single) return row.reference.value ? "" : "skipped, with no figure";
  if (!row.has_both()) {
    return fmt::format("skipped, with no figure for {}", row.reference.value  ? "Cmp"
                                                         : row.compared.value ? "Ref"
                                                                              : "either side");
  }
  if (row.form == row_form::robust || noise_of(row)) return "";
  return row.reference.noise && row.compared.noise ? "the noise is infinite, as it is for fewer than 5 samples"
                                                   : "the table gives no noise to judge the change by";
}

std::string note_on(const published_row& row, const rederived& found) {
  if (found.possible.empty()) return "differs: the printed times, difference and percentage do not fit each other";
  std::string why = why_no_verdict(row);
  if (!found.agrees)
    return fmt::format("differs: line {} says {}{}", row.line, row.status, why.empty() ? "" : "; " + why);
  if (found.possible.size() == 1) return why;
  if (row.form == row_form::robust) return row.status.empty() ? "it depends on the samples" : "";
  return "a tie within the rounding";
}

void add_checked_row(listing& shown, const published_row& row, const rederived& found) {
  using figure = std::optional<double>;
  const auto value = [](const published_side& side) { return side.value ? figure(side.value->middle()) : figure(); };
  const auto us = [&](const published_side& side) { return row.in.of == dimension::time ? value(side) : figure(); };
  const auto text = [&](const published_side& side) {
    return side.value ? figure_text(side.value->middle(), row.in) : "-";
  };
  const double change = row.has_both() ? likely_change(row, found) : 0;
  const std::string note = note_on(row, found);
  const bool is_single = row.form == row_form::single;

  axis_values cells;
  if (is_single) {
    if (!row.reference.name.empty()) cells = {{"Variant", row.reference.name}};
    cells.insert(cells.end(), {{"Value", text(row.reference)}, {"Note", note}});
  } else {
    if (row.form == row_form::pair && !(row.reference.name + row.compared.name).empty()) {
      cells = {{"Ref variant", row.reference.name}, {"Cmp variant", row.compared.name}};
    }
    cells.insert(cells.end(), {{"Ref", text(row.reference)},
                               {"Cmp", text(row.compared)},
                               {"Change", row.has_both() ? change_text(change) : "-"}});
    if (const std::optional<bounds> noise = noise_of(row); row.form == row_form::usual) {
      const double least = noise ? std::min(row.reference.noise->middle(), row.compared.noise->middle()) : 0;
      cells.push_back({"Smaller noise", noise ? fmt::format("{:.2f}%", 100 * least) : "-"});
    }
    cells.insert(cells.end(), {{"Verdict", name_of(found.said)}, {"Note", note}});
  }
  shown.add_line(title_of(row), shown_axes(row), cells);
  shown.records.push_back({static_cast<double>(row.line), row.benchmark, row.gpu, shown_axes(row), us(row.reference),
                           us(row.compared), row.has_both() ? figure(100 * change) : figure(), row.status,
                           is_single ? "" : name_of(found.said), note, row.reference.name, row.compared.name,
                           row.in.standard, value(row.reference), value(row.compared)});
  shown.count(is_single ? "not compared" : name_of(found.said));
}

}  // namespace

rederived rederive(const published_row& row) {
  rederived found{.possible = {unsure}};
  if (row.has_both()) {
    found.change = change_of(row);
    if (found.change.low > found.change.high) {
      const double by_values = row.compared.value->middle() / row.reference.value->middle() - 1;
      return {.change = {by_values, by_values}};
    }
    if (row.failure.empty())
      found.possible = (row.form == row_form::robust ? by_robust_rule : by_usual_rule)(row, found.change);
  }
  const auto printed =
      std::ranges::find_if(found.possible, [&](verdict one) { return is_printed_as(one, row.status); });
  // Outside NVBench's tables, PASS says that the output was right.
  const bool is_own_form = row.form == row_form::pair || row.form == row_form::single;
  found.agrees = row.status.empty() || printed != found.possible.end() || (is_own_form && row.status == "PASS");
  found.said = printed != found.possible.end() ? *printed : found.possible.size() == 1 ? found.possible[0] : unsure;
  return found;
}

double time_ratio(const published_row& row, const rederived& found) {
  const double ratio = 1 + likely_change(row, found);
  return row.in.grows_with_time() ? ratio : 1 / ratio;
}

bounds time_ratio_bounds(const published_row& row, const rederived& found) {
  const bounds ratio{1 + found.change.low, 1 + found.change.high};
  return row.in.grows_with_time() ? ratio : bounds{1 / ratio.high, 1 / ratio.low};
}

listing check_table(const published_tables& published) {
  listing shown{.format = "lockstep-table",
                .fields = {"line", "benchmark", "gpu", "axes", "ref_us", "cmp_us", "change_percent", "printed",
                           "verdict", "note", "ref_variant", "cmp_variant", "unit", "ref_value", "cmp_value"},
                .counts = {{"FAST", 0}, {"SAME", 0}, {"SLOW", 0}, {"UNSURE", 0}}};
  std::size_t printed = 0;
  std::size_t agreeing = 0;
  for (const published_row& row : published.rows) {
    const rederived found = rederive(row);
    add_checked_row(shown, row, found);
    shown.flagged |=
        found.said == slow || !found.agrees ||
        (!row.failure.empty() && (row.form == row_form::single ? row.reference.value.has_value() : row.has_both()));
    printed += row.status.empty() ? 0 : 1;
    agreeing += !row.status.empty() && found.agrees ? 1 : 0;
  }
  if (printed > 0) shown.notes = {fmt::format("The numbers agree with {} of {} printed verdicts.", agreeing, printed)};
  if (std::ranges::count(published.rows, row_form::robust, &published_row::form) > 0) {
    shown.notes.emplace_back(
        "The robust rule also uses samples that its table does not show, so it can always be undecided.");
  }
  shown.notes.insert(shown.notes.end(), published.notes.begin(), published.notes.end());
  return shown;
}

}  // namespace lockstep::detail
