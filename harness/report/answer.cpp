#include "report/answer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <set>
#include <tuple>

#include "report/findings.hpp"
#include "report/numbers.hpp"
#include "statistics/medians.hpp"
#include "statistics/paired.hpp"
#include "support/strings.hpp"

namespace lockstep::detail {
namespace {

using sentences = std::vector<std::string>;

void append(sentences& all, const sentences& more) { all.insert(all.end(), more.begin(), more.end()); }

std::optional<mean_speed_up> speed_up_of(const result& contents, const harness::comparison& pair,
                                         const harness::selection& where = {}) {
  const flush mode = main_flush(contents);
  mean_speed_up found{.pair = pair, .where = where};
  std::vector<double> ratios;
  for (const row_result& row : contents.rows) {
    if (!selects(where, contents.study, row.description)) continue;
    const std::optional<double> ratio = median_ratio(paired_medians(row, pair.baseline, pair.contender, mode));
    if (!ratio) continue;
    if (ratios.empty() || *ratio < found.least) std::tie(found.least, found.worst) = std::pair(*ratio, &row);
    if (ratios.empty() || *ratio > found.most) std::tie(found.most, found.best) = std::pair(*ratio, &row);
    ratios.push_back(*ratio);
  }
  if (ratios.empty()) return std::nullopt;
  found.mean = *geometric_mean(ratios);
  found.rows = ratios.size();
  return found;
}

std::vector<mean_speed_up> every_speed_up(const result& contents) {
  std::vector<mean_speed_up> all;
  for (const harness::comparison& pair : contents.study.comparisons) {
    std::optional<mean_speed_up> found = speed_up_of(contents, pair, contents.study.mean_over);
    if (!found) found = speed_up_of(contents, pair);  // a filter may have left none of those rows
    if (found) all.push_back(*found);
  }
  return all;
}

std::vector<std::string> measured_values(const result& contents, std::size_t axis) {
  std::vector<std::string> values;
  std::set<std::string> seen;
  for (const row_result& row : contents.rows) {
    const std::string& value = row.description.values[axis];
    if (!row.measurements.empty() && seen.insert(value).second) values.push_back(value);
  }
  return values;
}

// A bare number means nothing without the name of its axis.
std::string value_in_words(const std::string& axis, const std::string& value) {
  const bool needs_axis = value.empty() || value == "none" || std::isdigit(static_cast<unsigned char>(value[0])) != 0;
  if (!needs_axis) return value;
  return axis == "Items" ? value + " items" : axis + " = " + value;
}

// Leaves out the axes on which all rows agree.
std::string row_in_words(const result& contents, const row_result& row) {
  sentences parts;
  for (std::size_t axis = 0; axis < contents.study.axes.size(); ++axis) {
    if (measured_values(contents, axis).size() > 1)
      parts.push_back(value_in_words(contents.study.axes[axis], row.description.values[axis]));
  }
  return join(parts, ", ");
}

std::string claim_of(const mean_speed_up& found) {
  const std::string relation = found.mean >= 1.005  ? fmt::format("is {:.2f} times as fast as", found.mean)
                               : found.mean > 0.995 ? "is about as fast as"
                                                    : fmt::format("takes {:.2f} times as long as", 1 / found.mean);
  return fmt::format("{} {} {}", found.pair.contender, relation, found.pair.baseline);
}

std::string mean_sentence(const mean_speed_up& found) {
  if (found.rows == 1) return fmt::format("On the one row that timed both, {}.", claim_of(found));
  return fmt::format("{}, on average over {} rows.", claim_of(found), found.rows);
}

std::string verdict_sentence(const result& contents, const mean_speed_up& found) {
  std::map<verdict, std::size_t> counts;
  std::size_t rows = 0;
  const std::vector<std::optional<row_verdict>> verdicts = paired_verdicts(contents, found.pair, main_flush(contents));
  for (std::size_t row = 0; row < verdicts.size(); ++row) {
    if (!verdicts[row] || !selects(found.where, contents.study, contents.rows[row].description)) continue;
    ++counts[verdicts[row]->said];
    ++rows;
  }
  const std::size_t unsure = counts[verdict::unsure];
  if (unsure == rows) return "The measurements are too few or too noisy to be sure which is faster.";
  if (counts[verdict::same] == rows) return "Every difference is inside the margin.";
  if (rows == 1) return "The difference is more than noise.";

  sentences parts;
  for (const auto& [said, word] :
       {std::pair{verdict::fast, "faster"}, {verdict::same, "the same"}, {verdict::slow, "slower"}}) {
    if (counts[said] == rows) return fmt::format("It is {} on every row.", word);
    if (counts[said] > 0) parts.push_back(fmt::format("{} on {}", word, counts[said]));
  }
  parts[0] += " of them";
  if (unsure == 0) return fmt::format("It is {}.", in_a_sentence(parts));
  return fmt::format("It is {}; {} too close to call.", in_a_sentence(parts), count_of(unsure, "is", "are"));
}

std::string comparison_paragraph(const result& contents, const mean_speed_up& found) {
  std::string text = mean_sentence(found) + " " + verdict_sentence(contents, found);
  if (found.most - found.least >= 0.01) {
    text += fmt::format(" Its speed-up runs from {:.2f} ({}) to {:.2f} ({}).", found.least,
                        row_in_words(contents, *found.worst), found.most, row_in_words(contents, *found.best));
  }
  if (const mean_speed_up all = speed_up_of(contents, found.pair).value_or(found); all.rows > found.rows) {
    text += fmt::format(" Counting the {} that the study leaves out, the mean is {:.2f} and the lowest {:.2f}.",
                        rows_text(all.rows - found.rows), all.mean, all.least);
  }
  return text;
}

// The means for each value of the axis that the study names. It starts with a space, or is empty.
std::string means_by_value(const result& contents, const harness::comparison& pair) {
  const harness::study_description& study = contents.study;
  if (study.answer_by.empty()) return "";
  sentences parts;
  for (const std::string& value :
       measured_values(contents, std::ranges::find(study.axes, study.answer_by) - study.axes.begin())) {
    if (const auto found = speed_up_of(contents, pair, {{study.answer_by, {value}}}))
      parts.push_back(fmt::format("{:.2f} for {}", found->mean, value_in_words(study.answer_by, value)));
  }
  return parts.size() < 2 ? "" : fmt::format(" The mean is {}.", in_a_sentence(parts));
}

sentences fault_sentences(const result& contents) {
  sentences all;
  for (const std::string& variant : contents.study.variants) {
    const auto rows = std::ranges::count_if(contents.rows, [&](const auto& row) { return is_faulty(row, variant); });
    if (rows > 0) all.push_back(fmt::format("{} gave a wrong output or failed on {}.", variant, rows_text(rows)));
  }
  return all;
}

// For a result in which no two variants can be compared.
sentences time_sentences(const result& contents) {
  if (!contents.code.made.empty() && contents.runs.empty()) return {};
  const flush mode = main_flush(contents);
  sentences all;
  for (const std::string& variant : contents.study.variants) {
    std::vector<double> times;
    for (const row_result& row : contents.rows) {
      if (const auto time = median_us(row, variant, mode)) times.push_back(*time);
    }
    if (times.empty()) continue;
    const auto [least, most] = std::ranges::minmax(times);
    all.push_back(times.size() == 1 ? fmt::format("{} takes {}.", variant, duration_text(least))
                                    : fmt::format("{} takes from {} to {} over {} rows.", variant, duration_text(least),
                                                  duration_text(most), times.size()));
  }
  return all.empty() ? sentences{"No variant has a time."} : all;
}

sentences published_sentences(const result& contents) {
  sentences all;
  for (const std::string& variant : contents.study.variants) {
    std::vector<double> ratios;
    for (const row_result& row : contents.rows) {
      const auto published = row.description.published_us.find(variant);
      const auto measured = median_us(row, variant, flush::nvbench);
      if (published != row.description.published_us.end() && measured) ratios.push_back(*measured / published->second);
    }
    if (ratios.empty()) continue;
    const auto [least, most] = std::ranges::minmax(ratios);
    all.push_back(fmt::format(
        "Measured here, {} takes {:.2f} times its published time{}.", variant, *geometric_mean(ratios),
        ratios.size() == 1
            ? ""
            : fmt::format(" on average, and from {:.2f} to {:.2f} over {} rows", least, most, ratios.size())));
  }
  return all;
}

std::string target_sentence(const std::vector<target_status>& targets) {
  const auto count = [&](target_status stands) {
    return static_cast<std::size_t>(std::ranges::count(targets, stands));
  };
  sentences parts;
  for (const auto& [number, state] : {std::pair{count(target_status::met) + count(target_status::within_noise), "met"},
                                      {count(target_status::missed), "missed"},
                                      {count(target_status::incomplete), "not measured enough to judge"}}) {
    if (number == targets.size())
      return number == 1 ? fmt::format("The study's target is {}.", state)
                         : fmt::format("The study's {} targets are {}.", number, state);
    if (number > 0) parts.push_back(fmt::format("{} {}", count_of(number, "is", "are"), state));
  }
  return fmt::format("Of the study's {} targets, {}.", targets.size(), in_a_sentence(parts));
}

bool misses_a_target(const result& contents, const report_options& options) {
  return std::ranges::count(target_statuses(contents, options), target_status::missed) > 0;
}

}  // namespace

std::optional<mean_speed_up> headline(const result& contents) {
  std::optional<mean_speed_up> best;
  for (const mean_speed_up& found : every_speed_up(contents)) {
    if (!best || (found.pair.baseline == best->pair.baseline && found.mean > best->mean)) best = found;
  }
  return best;
}

bool has_faults(const result& contents) { return !fault_sentences(contents).empty(); }

std::vector<std::string> answer(const result& contents, const report_options& options) {
  sentences all = fault_sentences(contents);
  append(all, contents.code.answer);
  const std::vector<mean_speed_up> speed_ups = every_speed_up(contents);
  for (const mean_speed_up& found : speed_ups)
    all.push_back(comparison_paragraph(contents, found) + means_by_value(contents, found.pair));
  if (speed_ups.empty()) append(all, time_sentences(contents));
  append(all, published_sentences(contents));
  append(all, accuracy_findings(contents).answer);
  const findings audit = audit_findings(contents);
  append(all, audit.answer);
  append(all, audit.faults);
  if (const std::vector<target_status> targets = target_statuses(contents, options); !targets.empty())
    all.push_back(target_sentence(targets));
  return all;
}

std::vector<std::string> overview(const result& contents, const report_options& options) {
  constexpr std::size_t most_further_comparisons = 2;
  sentences all = fault_sentences(contents);
  if (!contents.code.answer.empty()) all.push_back(contents.code.answer[0]);

  if (!contents.study.verdict_targets.empty()) {
    append(all, accuracy_findings(contents).overview);  // the study is about the verdicts, and not about speed
  } else if (const std::optional<mean_speed_up> first = headline(contents)) {
    all.push_back(comparison_paragraph(contents, *first));
    sentences further;
    for (const mean_speed_up& found : every_speed_up(contents)) {
      if (found.pair != first->pair && further.size() < most_further_comparisons) further.push_back(claim_of(found));
    }
    if (!further.empty()) all.push_back(fmt::format("In the same runs, {}.", join(further, ", and ")));
  } else {
    append(all, time_sentences(contents));
  }
  append(all, audit_findings(contents).overview);
  if (misses_a_target(contents, options)) all.push_back(target_sentence(target_statuses(contents, options)));
  return all;
}

std::string headline_table(std::span<const result> results, const report_options& options) {
  std::size_t width = 5;
  sentences gpus;
  std::set<std::string> listed;  // a study that was timed needs no second line for its machine code
  for (const result& contents : results) {
    width = std::max(width, contents.study.name.size());
    if (contents.runs.empty()) continue;
    listed.insert(contents.study.name);
    if (std::ranges::count(gpus, contents.measured_on.gpu) == 0) gpus.push_back(contents.measured_on.gpu);
  }
  sentences lines;
  const auto add_line = [&](const std::string& study, const std::string& mean, const std::string& range,
                            const std::string& about) {
    lines.push_back(fmt::format("{:<{}}  {:>8}  {:<13}  {}", study, width, mean, range, about));
  };

  if (!gpus.empty())
    lines.push_back(fmt::format("Timed on {}. A speed-up is the mean over a study's rows.", in_a_sentence(gpus)));
  add_line("Study", "Speed-up", "Worst to best", "Compares");
  sentences missing_targets;
  for (const result& contents : results) {
    const std::string& name = contents.study.name;
    const std::string which_gpu = gpus.size() > 1 ? ", on " + contents.measured_on.gpu : "";
    if (const std::optional<mean_speed_up> found = headline(contents)) {
      add_line(name, fmt::format("{:.2f}", found->mean), fmt::format("{:.2f} to {:.2f}", found->least, found->most),
               found->pair.contender + " vs " + found->pair.baseline + which_gpu);
    } else if (const sentences times = time_sentences(contents); !times.empty()) {
      add_line(name, "-", "", "nothing: " + times[0]);
    } else if (listed.insert(name).second) {
      add_line(name, "-", "", "machine code, in the report");
    }
    for (const std::string& fault : fault_sentences(contents)) lines.push_back("  ! " + fault);
    for (const std::string& fault : audit_findings(contents).faults) lines.push_back("  ! " + fault);
    if (misses_a_target(contents, options)) missing_targets.push_back(name);
  }
  if (!missing_targets.empty()) lines.push_back("Targets are missed in " + in_a_sentence(missing_targets) + ".");
  for (std::string& line : lines) line = printable(line);
  return join(lines, "\n") + "\n";
}

}  // namespace lockstep::detail
