#include "compare/against.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <stdexcept>

#include "compare/outcome.hpp"
#include "compare/outcome_listing.hpp"
#include "compare/row_matcher.hpp"
#include "compare/variant_names.hpp"
#include "support/strings.hpp"

namespace lockstep::detail {
namespace {

std::string listed(const std::set<std::string>& names) { return join({names.begin(), names.end()}, ", "); }

class table_judge {
 public:
  table_judge(const published_tables& published, const measured_set& measured, const against_options& options)
      : published_(published),
        measured_(measured),
        options_(options),
        variants_(measured, options),
        matcher_(published.rows, measured, options.names) {
    for (const published_row& row : published.rows) {
      const row_match& found = matches_.emplace_back(matcher_.find(row));
      if (found.rows.size() == 1) {
        claims_[found.rows[0]].emplace(heading_variant(row).empty() ? row.benchmark : "", axes_text(row.axes));
      }
      if (row.form == row_form::pair || row.form == row_form::single) names_.insert(row.reference.name);
      if (row.form == row_form::pair) names_.insert(row.compared.name);
    }
  }

  listing make() && {
    const auto is_single = [](const published_row& row) { return row.form == row_form::single; };
    if (!measured_.judge_rows && !std::ranges::all_of(published_.rows, is_single)) {
      throw std::runtime_error(
          "the table compares two runs, and the file holds one side only; give both, as --against REF CMP");
    }
    if (std::ranges::all_of(matches_, [](const row_match& found) { return found.rows.empty(); })) refuse_unmatched();
    for (std::size_t i = 0; i < matches_.size(); ++i) take(published_.rows[i], matches_[i]);
    if (subjects_.empty() && !unknown_variant_.empty()) throw std::runtime_error(unknown_variant_);
    add_notes();
    return std::move(shown_);
  }

 private:
  // A table of single figures may name their variant in its heading alone.
  [[nodiscard]] std::string heading_variant(const published_row& row) const {
    return row.form == row_form::single && row.reference.name.empty() ? variants_.named_in(row.benchmark) : "";
  }

  [[noreturn]] void refuse_unmatched() const {
    if (measured_.rows.empty()) throw std::runtime_error("the measurement has no rows");
    const auto explained =
        std::ranges::find_if(matches_, [](const row_match& found) { return !found.why_none.empty(); });
    const published_row& theirs = published_.rows[explained == matches_.end() ? 0 : explained - matches_.begin()];
    const measured_row& ours = matcher_.first_chosen();
    const auto under = [](const std::string& heading) { return heading.empty() ? "" : " under \"" + heading + '"'; };
    throw std::runtime_error(fmt::format(
        R"(no published row matches a measured one: {}. Line {} has "{}"{}, and the measurement starts with "{}"{}{})",
        explained == matches_.end() ? "the values differ; --map THEIRS=OURS renames an axis, a value or a heading"
                                    : explained->why_none,
        theirs.line, axes_text(shown_axes(theirs)), under(theirs.benchmark), axes_text(ours.axes),
        under(ours.benchmark), options_.names.where.empty() ? "" : ", of the rows that --where keeps"));
  }

  void take(const published_row& row, const row_match& found) {
    const auto add_unsure = [&](const std::string& why) { add(row, {.judged = {reproduction::unsure, why}}); };
    if (found.rows.empty()) return add_unsure("not measured" + (found.why_none.empty() ? "" : ": " + found.why_none));
    const measured_row& ours = measured_.rows[found.rows[0]];
    if (!row.gpu.empty()) their_gpus_.insert(row.gpu);
    if (!ours.gpu.empty()) our_gpus_.insert(ours.gpu);
    if (counted_.insert(found.rows.data()).second) used_.insert(found.rows.begin(), found.rows.end());
    if (found.rows.size() > 1) {
      return add_unsure(fmt::format("{} measured rows match, such as {} {}; choose with --where or --map",
                                    found.rows.size(), ours.benchmark, axes_text(ours.axes)));
    }
    if (const std::size_t count = claims_[found.rows[0]].size(); count > 1) {
      return add_unsure(fmt::format("{} published rows match one measured row; choose with --where or --map", count));
    }

    if (row.form == row_form::single) {
      const std::string name = row.reference.name.empty() ? heading_variant(row) : row.reference.name;
      const std::vector<std::size_t> candidates = variants_.candidates_for(name, names_.size() == 1);
      for (const std::size_t variant : candidates) add(row, judge_single(row, ours, variant, candidates.size() == 1));
      if (!candidates.empty()) return;
    } else if (const auto pair = variants_.pair_for(row, row.form != row_form::pair || names_.size() <= 2)) {
      return add(row, judge_pair(row, found.rows[0], *pair));
    }
    if (unknown_variant_.empty()) unknown_variant_ = fmt::format("line {}: {}", row.line, variants_.why_unknown(row));
    add_unsure("not measured: " + variants_.why_unknown(row));
  }

  [[nodiscard]] std::string variant_text(std::size_t place) const {
    return measured_.is_a_study ? '"' + measured_.variants[place] + '"' : measured_.variants[place];
  }

  // Empty if both the table and the measurement have a figure. A variant that failed or gave a wrong output is also
  // flagged.
  std::string why_no_figure(const published_row& row, const published_side& theirs, const measured_row& ours,
                            std::size_t variant) {
    const measured_time& time = ours.times[variant];
    shown_.flagged |= time.faulty;
    if (time.runs.empty()) return (measured_.is_a_study ? "" : variant == 0 ? "REF " : "CMP ") + time.no_time;
    return theirs.value ? row.failure : "the table has no figure";
  }

  matched_row judge_single(const published_row& row, const measured_row& ours, std::size_t variant, bool is_known) {
    subjects_.insert(variant_text(variant));
    matched_row made{
        &ours, variant, {}, nullptr, {reproduction::unsure, why_no_figure(row, row.reference, ours, variant)}};
    if (!made.judged.why.empty()) return made;
    if (!is_known) {
      made.judged.why = "the table does not name its variant; give it with --variants, and --absolute to judge it";
    } else if (!options_.absolute) {
      made.judged.why = "one figure has no ratio; --absolute judges its value";
    } else {
      made.judged = judge_value(*row.reference.value, row.in, ours, ours.times[variant]);
    }
    return made;
  }

  matched_row judge_pair(const published_row& row, std::size_t place, variant_pair pair) {
    const measured_row& ours = measured_.rows[place];
    subjects_.insert(fmt::format("{} over {}", variant_text(pair.second), variant_text(pair.first)));
    if (!row_verdicts_.contains(pair)) row_verdicts_[pair] = measured_.judge_rows(pair);
    const std::optional<row_verdict>& measured_verdict = row_verdicts_[pair][place];
    matched_row made{&ours, pair.first, pair.second, measured_verdict ? &*measured_verdict : nullptr};

    const std::string first = why_no_figure(row, row.reference, ours, pair.first);
    const std::string second = why_no_figure(row, row.compared, ours, pair.second);
    made.judged.why = !first.empty()                        ? first
                      : !second.empty() || measured_verdict ? second
                                                            : "no process timed both variants";
    if (!made.judged.why.empty()) return made;
    made.judged = judge_ratio(row, rederive(row), *measured_verdict, ours.times[pair.first].us);
    if (!options_.absolute) return made;
    for (const auto& [side, variant] : {std::pair{&row.reference, pair.first}, std::pair{&row.compared, pair.second}}) {
      const row_outcome value = judge_value(*side->value, row.in, ours, ours.times[variant]);
      if (value.said > made.judged.said) made.judged = {value.said, variant_text(variant) + ": " + value.why};
    }
    return made;
  }

  void add(const published_row& row, const matched_row& found) {
    add_outcome_line(shown_, row, found, measured_, options_.absolute);
    const auto lacks_time = [&](variant_place variant) { return variant && found.row->times[*variant].runs.empty(); };
    const bool is_unmeasured = found.row == nullptr || lacks_time(found.reference) || lacks_time(found.compared);
    const bool has_figures = row.form == row_form::single ? row.reference.value.has_value() : row.has_both();
    shown_.flagged |=
        found.judged.said == reproduction::contradicted || (options_.flags_unmeasured && has_figures && is_unmeasured);
  }

  void add_notes() {
    std::vector<std::string>& notes = shown_.notes;
    notes = {fmt::format("{}Measured{}{}.", their_gpus_.empty() ? "" : "Published on " + listed(their_gpus_) + ". ",
                         our_gpus_.empty() ? "" : " on " + listed(our_gpus_),
                         subjects_.empty() ? "" : ": " + listed(subjects_))};
    if (!their_gpus_.empty() && !our_gpus_.empty() && their_gpus_ != our_gpus_) {
      notes.emplace_back("The GPUs differ, which may change a ratio by itself.");
    }
    if (std::ranges::any_of(published_.rows,
                            [](const published_row& row) { return row.has_both() && !row.in.grows_with_time(); })) {
      notes.emplace_back("Cmp/Ref is a ratio of times, so it is below 1 where Cmp has the higher rate or speed-up.");
    }
    if (used_.size() < measured_.rows.size()) {
      notes.push_back(
          fmt::format("Measured, and not in the table: {}.", rows_text(measured_.rows.size() - used_.size())));
    }
    notes.insert(notes.end(), published_.notes.begin(), published_.notes.end());
  }

  const published_tables& published_;
  const measured_set& measured_;
  const against_options& options_;
  variant_names variants_;
  row_matcher matcher_;
  std::vector<row_match> matches_;
  std::map<std::size_t, std::set<std::pair<std::string, std::string>>> claims_;  // the published rows on a measured one
  std::set<std::string> names_;                                                  // of the table's variants
  std::map<variant_pair, std::vector<std::optional<row_verdict>>> row_verdicts_;

  // For the summary.
  std::set<const std::size_t*> counted_;  // the lists of matches whose rows are in used_
  std::set<std::size_t> used_;
  std::set<std::string> their_gpus_;
  std::set<std::string> our_gpus_;
  std::set<std::string> subjects_;
  std::string unknown_variant_;

  listing shown_ = empty_outcome_listing();
};

}  // namespace

void describe_measurement(const measured_set& measured, const against_options& options, table_options& reading) {
  reading.place_of_variant = [variants = variant_names(measured, options)](const std::string& name) {
    return variants.rank(name);
  };
  axis_values axes;
  for (const measured_row& row : measured.rows) {
    for (const axis_value& axis : row.axes) {
      if (std::ranges::count(axes, axis.name, &axis_value::name) == 0) axes.push_back(axis);
    }
  }
  reading.has_axis = [axes, &options](const std::string& name) {
    const axis_values ours = options.names.our_axes({{name, ""}});
    return !ours.empty() && find_axis(axes, ours[0].name) != nullptr;
  };
}

listing judge_table(const published_tables& published, const measured_set& measured, const against_options& options) {
  return table_judge(published, measured, options).make();
}

}  // namespace lockstep::detail
