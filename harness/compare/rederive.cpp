#include "compare/rederive.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "results/words.hpp"
#include "statistics/nvbench_rules.hpp"

namespace lockstep::detail {
namespace {

using enum verdict;

// The times, their difference and the percentage each confine the change.
bounds change_of(const pasted_row& row) {
  const bounds& reference = row.reference.time;
  bounds change{row.compared.time.low / reference.high - 1, row.compared.time.high / reference.low - 1};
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

std::vector<verdict> by_usual_rule(const pasted_row& row, const bounds& change) {
  if (!row.reference.noise || !row.compared.noise) return {unsure};
  const double least_noise = std::max(std::min(row.reference.noise->low, row.compared.noise->low), 0.0);
  const double most_noise = std::min(row.reference.noise->high, row.compared.noise->high);
  std::vector<verdict> possible;
  if (change.low < -least_noise) possible.push_back(fast);
  if (change.low <= most_noise && change.high >= -most_noise) possible.push_back(same);
  if (change.high > least_noise) possible.push_back(slow);
  if (least_noise == 0) possible.push_back(unsure);
  return possible;
}

// The samples and clock rates, which the table lacks, can turn any verdict into AMBG.
std::vector<verdict> by_robust_rule(const pasted_row& row, const bounds& change) {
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

std::string note_on(const pasted_row& row, const rederived& found) {
  if (found.possible.empty()) return "differs: the printed times, difference and percentage do not fit each other";
  if (!found.agrees) return fmt::format("differs: line {} says {}", row.line, row.status);
  if (found.possible.size() == 1) return "";
  if (row.robust) return row.status.empty() ? "it depends on the samples" : "";
  return "a tie within the rounding";
}

}  // namespace

rederived rederive(const pasted_row& row) {
  rederived found{.change = change_of(row)};
  if (found.change.low > found.change.high) {
    const double by_times = row.compared.time.middle() / row.reference.time.middle() - 1;
    return {.change = {by_times, by_times}};
  }
  found.possible = (row.robust ? by_robust_rule : by_usual_rule)(row, found.change);
  const auto printed =
      std::ranges::find_if(found.possible, [&](verdict one) { return is_printed_as(one, row.status); });
  found.agrees = row.status.empty() || printed != found.possible.end();
  found.said = printed != found.possible.end() ? *printed : found.possible.size() == 1 ? found.possible[0] : unsure;
  return found;
}

std::string title_of(const pasted_row& row) {
  return row.benchmark + (row.benchmark.empty() || row.gpu.empty() ? "" : ", on ") + row.gpu;
}

listing check_table(std::span<const pasted_row> rows) {
  listing shown{.format = "lockstep-table",
                .fields = {"line", "benchmark", "gpu", "axes", "ref_us", "cmp_us", "change_percent", "printed",
                           "verdict", "note"},
                .counts = {{"FAST", 0}, {"SAME", 0}, {"SLOW", 0}, {"UNSURE", 0}}};
  std::size_t printed = 0;
  std::size_t agreeing = 0;
  for (const pasted_row& row : rows) {
    const rederived found = rederive(row);
    const double change = row.change && !found.possible.empty() ? row.change->middle() : found.change.middle();
    const std::string note = note_on(row, found);
    axis_values figures{{"Ref", duration_text(row.reference.time.middle())},
                        {"Cmp", duration_text(row.compared.time.middle())},
                        {"Change", change_text(change)}};
    if (!row.robust) {
      const auto &one = row.reference.noise, &other = row.compared.noise;
      figures.push_back({"Smaller noise",
                         one && other ? fmt::format("{:.2f}%", 100 * std::min(one->middle(), other->middle())) : "-"});
    }
    figures.insert(figures.end(), {{"Verdict", name_of(found.said)}, {"Note", note}});
    shown.add_line(title_of(row), row.axes, figures);
    shown.records.push_back({static_cast<double>(row.line), row.benchmark, row.gpu, row.axes,
                             row.reference.time.middle(), row.compared.time.middle(), 100 * change, row.status,
                             name_of(found.said), note});
    shown.count(name_of(found.said));
    shown.flagged |= found.said == slow || !found.agrees;
    printed += row.status.empty() ? 0 : 1;
    agreeing += !row.status.empty() && found.agrees ? 1 : 0;
  }
  shown.notes = {fmt::format("The numbers agree with {} of {} printed verdicts.", agreeing, printed)};
  if (std::ranges::any_of(rows, &pasted_row::robust)) {
    shown.notes.emplace_back(
        "The robust rule also uses samples that its table does not show, so it can always be undecided.");
  }
  return shown;
}

}  // namespace lockstep::detail
