#include "compare/comparison.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "report/numbers.hpp"
#include "support/strings.hpp"

namespace lockstep::detail {
namespace {

using number = std::optional<double>;

struct finding {
  verdict said = verdict::unsure;
  std::string why;
  number reference_us;
  number compared_us;
  number change;  // these three as shares of the reference
  number low;
  number high;
};

finding find_by(rule judge, const row_pair& pair, const std::optional<row_verdict>& ours) {
  if (!ours) {
    const auto time = [](const timed_row* row) { return row && !row->runs.empty() ? number(mean_us(*row)) : number(); };
    return {.why = pair.why_not_timed(), .reference_us = time(pair.reference), .compared_us = time(pair.compared)};
  }
  if (judge == rule::lockstep) {
    return {ours->said,    ours->why,     mean_us(*pair.reference), mean_us(*pair.compared), ours->ratio - 1,
            ours->low - 1, ours->high - 1};
  }
  const nvbench_verdict theirs =
      (judge == rule::nvbench ? nvbench_rule : nvbench_robust_rule)(pair.reference->summary, pair.compared->summary);
  return {theirs.said, theirs.why, theirs.reference, theirs.compared, theirs.compared / theirs.reference - 1};
}

std::string title_of(const row_pair& pair) {
  const timed_row& row = pair.either();
  if (row.gpu.empty()) return row.benchmark;
  const bool differs = pair.compared != nullptr && !pair.compared->gpu.empty() && pair.compared->gpu != row.gpu;
  return fmt::format("{}, on {}{}{}", row.benchmark, row.gpu,
                     row.device.empty() || row.device == "0" ? "" : fmt::format(" (device {})", row.device),
                     differs ? " and on " + pair.compared->gpu : "");
}

// Whether CMP fails or has no time on a row where REF did not fail. A row that was skipped on purpose, or not run, does
// not count.
bool has_broken(const row_pair& pair) {
  if (pair.compared == nullptr || (pair.reference != nullptr && pair.reference->faulty)) return false;
  const bool had_time = pair.reference != nullptr && !pair.reference->runs.empty();
  return pair.compared->faulty || (had_time && pair.compared->runs.empty() && !pair.compared->skipped);
}

void add_judged_line(listing& shown, const row_pair& pair, const finding& found, rule judge) {
  const auto noise = [](const timed_row* row) {
    return row->summary.noise ? fmt::format("{:.2f}%", 100 * *row->summary.noise) : "-";
  };
  axis_values figures{{"Ref", duration_text(*found.reference_us)},
                      {"Cmp", duration_text(*found.compared_us)},
                      {"Change", change_text(*found.change)}};
  if (judge == rule::lockstep) {
    figures.push_back({"95% interval", change_text(*found.low) + " to " + change_text(*found.high)});
  } else if (judge == rule::nvbench) {
    figures.insert(figures.end(), {{"Ref noise", noise(pair.reference)}, {"Cmp noise", noise(pair.compared)}});
  }
  figures.insert(figures.end(), {{"Verdict", name_of(found.said)}, {"Why", found.why}});
  shown.add_line(title_of(pair), pair.either().axes, figures);
}

void add_record(listing& shown, const row_pair& pair, const finding& found) {
  const auto percent = [](number share) { return share ? number(100 * *share) : number(); };
  const auto runs = [](const timed_row* row) { return number(row != nullptr ? row->runs.size() : 0); };
  const timed_row& row = pair.either();
  shown.records.push_back({row.benchmark, row.gpu, row.axes, runs(pair.reference), runs(pair.compared),
                           found.reference_us, found.compared_us, percent(found.change), percent(found.low),
                           percent(found.high), pair.is_timed() ? name_of(found.said) : "", found.why});
}

std::string rule_text(rule judge, const margin_options& margin, std::span<const row_pair> pairs) {
  if (judge == rule::nvbench)
    return "The rule is NVBench's: a change of the mean counts when it exceeds the smaller noise.";
  if (judge == rule::nvbench_robust) return "The rule is NVBench's robust one, with its default thresholds.";
  const bool on_gpu =
      std::ranges::any_of(pairs, [](const row_pair& pair) { return pair.either().where == timed_on::gpu; });
  const double us = margin.us.value_or(on_gpu ? harness::margin{}.us : 0);
  return fmt::format("The margin is {:g}%{}.", 100 * margin.share,
                     us > 0 ? fmt::format(" or {:g} us, whichever is larger", us) : "");
}

[[noreturn]] void refuse_disjoint(std::span<const row_pair> pairs) {
  const auto example = [](const row_pair& pair) {
    return fmt::format("\"{}\" ({})", join({pair.either().benchmark, axes_text(pair.either().axes)}, " "),
                       pair.why_not_timed());
  };
  // Such a row names the axis that is in the way.
  const auto explained = std::ranges::find_if(pairs, [](const row_pair& pair) { return !pair.unpaired.empty(); });
  if (explained != pairs.end())
    throw std::runtime_error("no row has a time on both sides, such as " + example(*explained));
  const std::string& first = pairs.front().either().benchmark;
  const std::string& last = pairs.back().either().benchmark;
  const bool names_differ = pairs.front().compared == nullptr && pairs.back().reference == nullptr && first != last &&
                            !first.empty() && !last.empty();
  throw std::runtime_error(fmt::format(
      "no row has a time on both sides, from {} to {}{}", example(pairs.front()), example(pairs.back()),
      names_differ ? fmt::format(". If those are one benchmark, say so with --map '{}={}'", first, last) : ""));
}

}  // namespace

double mean_us(const timed_row& row) {
  double logarithms = 0;
  for (const estimate& run : row.runs) logarithms += run.value;
  return std::exp(logarithms / static_cast<double>(row.runs.size()));
}

std::vector<std::optional<row_verdict>> unpaired_verdicts(std::span<const row_pair> pairs,
                                                          const margin_options& margin) {
  std::vector<std::optional<evidence>> rows;
  for (const row_pair& pair : pairs) {
    rows.emplace_back();
    if (!pair.is_timed()) continue;
    const timed_on where = pair.reference->where;
    const double us = margin.us.value_or(where == timed_on::gpu ? harness::margin{}.us : 0);
    rows.back() = unpaired_evidence(pair.reference->runs, pair.compared->runs, {margin.share, us}, where);
  }
  return judge_some_rows(rows);
}

listing compare(const timings& reference, const timings& compared, rule judge, const margin_options& margin) {
  const std::vector<row_pair> pairs = match_rows(reference, compared);
  const std::vector<std::optional<row_verdict>> row_verdicts = unpaired_verdicts(pairs, margin);

  listing shown{.format = "lockstep-comparison",
                .notes = {rule_text(judge, margin, pairs)},
                .fields = {"benchmark", "gpu", "axes", "ref_runs", "cmp_runs", "ref_us", "cmp_us", "change_percent",
                           "low_percent", "high_percent", "verdict", "why"},
                .counts = {{"FAST", 0}, {"SAME", 0}, {"SLOW", 0}, {"UNSURE", 0}, {"not compared", 0}}};
  table left_out{.title = "Not compared", .header = {"Benchmark", "Row", "Ref", "Cmp", "Why"}};
  bool is_ever_single = false;
  bool has_fault = false;
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    const row_pair& pair = pairs[i];
    finding found = find_by(judge, pair, row_verdicts[i]);
    if (found.said == verdict::same && pair.reference->where != pair.compared->where) {
      found.said = verdict::unsure;
      found.why = "one side is a time on the GPU, and the other a time on the host";
    }
    add_record(shown, pair, found);
    shown.count(pair.is_timed() ? name_of(found.said) : "not compared");
    has_fault |= has_broken(pair) && pair.compared->faulty;
    shown.flagged |= has_broken(pair) || !pair.unpaired.empty() || found.said == verdict::slow;
    if (pair.is_timed()) {
      add_judged_line(shown, pair, found, judge);
      is_ever_single |= pair.reference->runs.size() == 1 || pair.compared->runs.size() == 1;
    } else {
      const auto time = [](number us) { return us ? duration_text(*us) : "-"; };
      left_out.lines.push_back({title_of(pair), axes_text(pair.either().axes), time(found.reference_us),
                                time(found.compared_us), found.why});
    }
  }
  if (shown.tables.empty() && !has_fault) refuse_disjoint(pairs);
  if (!left_out.lines.empty()) shown.tables.push_back(std::move(left_out));

  if (judge == rule::lockstep && is_ever_single) {
    shown.notes.emplace_back(
        "Where a side has one run, the interval rests on an assumed error between runs, and only a large change gets a "
        "verdict. Run the sides in turn, and give the files as --ref A B C --cmp D E F.");
  }
  if (gpus_of(reference) != gpus_of(compared)) {
    shown.notes.push_back(fmt::format("REF ran on {}, and CMP on {}.", gpus_of(reference), gpus_of(compared)));
  }
  for (const timings* side : {&reference, &compared}) {
    shown.notes.insert(shown.notes.end(), side->notes.begin(), side->notes.end());
  }
  return shown;
}

}  // namespace lockstep::detail
