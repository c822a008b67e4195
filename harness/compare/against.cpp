#include "compare/against.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>
#include <stdexcept>

#include "compare/outcome.hpp"
#include "compare/row_matcher.hpp"
#include "compare/words.hpp"
#include "report/numbers.hpp"
#include "support/strings.hpp"

namespace lockstep::detail {
namespace {

using number = std::optional<double>;
using variant_place = std::optional<std::size_t>;

std::string listed(const std::set<std::string>& names) { return join({names.begin(), names.end()}, ", "); }

// Which measured variants a table's figures are about.
class variant_names {
 public:
  variant_names(const measured_set& measured, const against_options& options)
      : measured_(measured), names_(options.names), option_(options.variants_option), usual_(measured.usual) {
    for (const std::string& name : options.variants) {
      const auto found = std::ranges::find(measured.variants, name);
      if (found == measured.variants.end()) refuse();
      chosen_.push_back(found - measured.variants.begin());
    }
    if (chosen_.size() == 2 && chosen_[0] == chosen_[1]) {
      throw std::runtime_error(fmt::format("--variants names \"{}\" twice, and a variant is always the same as itself",
                                           options.variants[0]));
    }
    if (chosen_.size() == 2) usual_ = {chosen_[0], chosen_[1]};
  }

  [[nodiscard]] variant_place find(const std::string& theirs) const {
    const std::vector<std::string>& variants = measured_.variants;
    const std::string& name = names_.our_name(theirs);
    auto found = std::ranges::find(variants, name);
    if (found == variants.end())
      found = std::ranges::find(variants, loose_value(name), [](auto& one) { return loose_value(one); });
    // Google Benchmark's functions are by custom called BM_three_pass or BM_ThreePass.
    if (found == variants.end() && name.starts_with("BM_")) {
      const auto is_meant = [words = words_of(name.substr(3))](const std::string& one) {
        return words_of(one) == words;
      };
      if (std::ranges::count_if(variants, is_meant) == 1) found = std::ranges::find_if(variants, is_meant);
    }
    return found == variants.end() ? variant_place() : variant_place(found - variants.begin());
  }

  // The only variant whose words a table's heading has, or else nothing.
  [[nodiscard]] std::string named_in(const std::string& heading) const {
    if (!measured_.is_a_study) return "";
    if (find(heading)) return heading;
    const std::vector<std::string> words = words_of(names_.our_name(heading));
    const auto is_named = [&](const std::string& variant) {
      return !std::ranges::search(words, words_of(variant)).empty();
    };
    const std::vector<std::string>& variants = measured_.variants;
    return std::ranges::count_if(variants, is_named) == 1 ? *std::ranges::find_if(variants, is_named) : "";
  }

  // The variant's place in order of preference. Those named by --variants come first.
  [[nodiscard]] variant_place rank(const std::string& theirs) const {
    const variant_place found = find(theirs);
    const auto place = static_cast<std::size_t>(std::ranges::find(chosen_, found) - chosen_.begin());
    return !found ? found : place < chosen_.size() ? place : chosen_.size() + *found;
  }

  // The measured variants that a row's two figures are about. Nothing if the row names other variants. `has_two` is
  // whether its table has no third variant.
  [[nodiscard]] std::optional<variant_pair> pair_for(const published_row& row, bool has_two) const {
    variant_place reference = find(row.reference.name);
    variant_place compared = find(row.compared.name);
    // A name that matches no variant is accepted only if it is a word such as "Before", or if --variants gives the
    // pair.
    const bool is_given = has_two && (chosen_.size() == 2 || !measured_.is_a_study);
    const auto may_stand_in = [&](const std::string& name, auto names_its_side) {
      return name.empty() || is_given || names_its_side(name);
    };
    if ((!reference && !may_stand_in(row.reference.name, names_the_reference)) ||
        (!compared && !may_stand_in(row.compared.name, names_the_compared))) {
      return std::nullopt;
    }
    if (reference && compared)
      return reference == compared ? std::nullopt : std::optional(variant_pair{*reference, *compared});

    if (!usual_) refuse();
    const auto other = [&](std::size_t one) {
      return one == usual_->first    ? variant_place(usual_->second)
             : one == usual_->second ? usual_->first
                                     : variant_place();
    };
    if (!reference && !compared) return usual_;
    if (!reference) reference = other(*compared);
    if (!compared) compared = other(*reference);
    return reference && compared ? std::optional(variant_pair{*reference, *compared}) : std::nullopt;
  }

  // The variants that a single figure may be about: one if it is known, and otherwise all or none.
  [[nodiscard]] std::vector<std::size_t> candidates_for(const std::string& name, bool is_only_name) const {
    if (const variant_place found = find(name)) return {*found};
    if (usual_ && names_the_reference(name)) return {usual_->first};
    if (usual_ && names_the_compared(name)) return {usual_->second};
    if (!is_only_name) return {};
    if (!chosen_.empty()) return chosen_;
    if (!name.empty() && measured_.is_a_study) return {};
    std::vector<std::size_t> all(measured_.variants.size());
    std::iota(all.begin(), all.end(), 0);
    return all;
  }

  [[nodiscard]] std::string why_unknown(const published_row& row) const {
    const std::string& name = row.form != row_form::single && (find(row.reference.name) || row.reference.name.empty())
                                  ? row.compared.name
                                  : row.reference.name;
    return fmt::format(
        R"("{}" is none of the variants left to compare, of "{}"; rename it with --map, name the variants )"
        "with {}, or choose the columns with --value",
        name, join(measured_.variants, "\", \""), option_);
  }

 private:
  [[noreturn]] void refuse() const {
    throw std::runtime_error(fmt::format("{} must name the two that stand for Ref and Cmp, of \"{}\"", option_,
                                         join(measured_.variants, "\", \"")));
  }

  const measured_set& measured_;
  const matching& names_;
  const char* option_;
  std::vector<std::size_t> chosen_;
  std::optional<variant_pair> usual_;
};

// One line of the output: the measurement that matches a published row, and the outcome.
struct matched_row {
  const measured_row* row = nullptr;
  variant_place reference;
  variant_place compared;
  const row_verdict* measured_verdict = nullptr;
  row_outcome judged;
};

class reproduction_listing {
 public:
  reproduction_listing(const published_tables& published, const measured_set& measured, const against_options& options)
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
    const auto under = [](const std::string& heading) { return heading.empty() ? "" : " under \"" + heading + '"'; };
    throw std::runtime_error(fmt::format(
        R"(no published row matches a measured one: {}. Line {} has "{}"{}, and the measurement starts with "{}"{})",
        explained == matches_.end() ? "the values differ; --map THEIRS=OURS renames an axis, a value or a heading"
                                    : explained->why_none,
        theirs.line, axes_text(shown_axes(theirs)), under(theirs.benchmark), axes_text(measured_.rows[0].axes),
        under(measured_.rows[0].benchmark)));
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
  std::string why_no_figure(const published_side& theirs, const measured_row& ours, std::size_t variant) {
    const measured_time& time = ours.times[variant];
    shown_.flagged |= time.faulty;
    if (time.runs.empty()) return (measured_.is_a_study ? "" : variant == 0 ? "REF " : "CMP ") + time.no_time;
    return theirs.value ? "" : "the table has no figure";
  }

  matched_row judge_single(const published_row& row, const measured_row& ours, std::size_t variant, bool is_known) {
    subjects_.insert(variant_text(variant));
    matched_row made{&ours, variant, {}, nullptr, {reproduction::unsure, why_no_figure(row.reference, ours, variant)}};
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

    const std::string first = why_no_figure(row.reference, ours, pair.first);
    const std::string second = why_no_figure(row.compared, ours, pair.second);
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
    const auto published_value = [&](const published_side& side) {
      return side.value && !row.in.is_relative() ? number(side.value->middle()) : number();
    };
    const auto measured_value = [&](variant_place variant) {
      const bool has_time = variant && !found.row->times[*variant].runs.empty();
      return has_time ? in_unit(found.row->times[*variant].us, row.in, found.row->work) : number();
    };
    const auto text = [&](number value) { return value ? figure_text(*value, row.in) : "-"; };
    const auto name = [&](variant_place variant) { return variant ? measured_.variants[*variant] : ""; };
    const auto figure = [&](double row_verdict::* which) {
      return found.measured_verdict ? number(found.measured_verdict->*which) : number();
    };
    const rederived published = rederive(row);
    const number theirs = row.has_both() ? number(time_ratio(row, published)) : number();

    axis_values cells;
    if (row.form == row_form::single) {
      cells = {{"Variant", found.reference && measured_.is_a_study ? name(found.reference) : row.reference.name},
               {"Published", text(published_value(row.reference))},
               {"Measured", text(measured_value(found.reference))}};
    } else {
      if (row.form == row_form::pair && !(row.reference.name + row.compared.name).empty()) {
        cells = {{"Ref", row.reference.name}, {"Cmp", row.compared.name}};
      }
      if ((row.form == row_form::pair || options_.absolute) && !row.in.is_relative()) {
        cells.insert(cells.end(), {{"Published Ref", text(published_value(row.reference))},
                                   {"Measured Ref", text(measured_value(found.reference))},
                                   {"Published Cmp", text(published_value(row.compared))},
                                   {"Measured Cmp", text(measured_value(found.compared))}});
      }
      cells.push_back({"Published Cmp/Ref", ratio_text(theirs)});
      if (row.form != row_form::pair) cells.push_back({"Published verdict", name_of(published.said)});
      const std::string interval =
          ratio_text(figure(&row_verdict::low)) + " to " + ratio_text(figure(&row_verdict::high));
      cells.insert(cells.end(), {{"Measured Cmp/Ref", ratio_text(figure(&row_verdict::ratio))},
                                 {"95% interval", found.measured_verdict != nullptr ? interval : "-"}});
    }
    cells.insert(cells.end(), {{"Outcome", name_of(found.judged.said)}, {"Why", found.judged.why}});
    shown_.add_line(title_of(row), shown_axes(row), cells);
    shown_.records.push_back({static_cast<double>(row.line),
                              row.benchmark,
                              shown_axes(row),
                              row.gpu,
                              found.row != nullptr ? found.row->gpu : "",
                              theirs,
                              row.form == row_form::single ? "" : name_of(published.said),
                              figure(&row_verdict::ratio),
                              figure(&row_verdict::low),
                              figure(&row_verdict::high),
                              found.measured_verdict != nullptr ? name_of(found.measured_verdict->said) : "",
                              name_of(found.judged.said),
                              found.judged.why,
                              found.row != nullptr ? found.row->axes : axis_values{},
                              name(found.reference),
                              name(found.compared),
                              row.in.standard,
                              published_value(row.reference),
                              published_value(row.compared),
                              measured_value(found.reference),
                              measured_value(found.compared)});
    shown_.count(name_of(found.judged.said));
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

  listing shown_{.format = "lockstep-reproduction",
                 .fields = {"line",
                            "benchmark",
                            "axes",
                            "published_gpu",
                            "measured_gpu",
                            "published_ratio",
                            "published_verdict",
                            "measured_ratio",
                            "low",
                            "high",
                            "measured_verdict",
                            "outcome",
                            "why",
                            "measured_axes",
                            "ref_variant",
                            "cmp_variant",
                            "unit",
                            "published_ref",
                            "published_cmp",
                            "measured_ref",
                            "measured_cmp"},
                 .counts = {{"reproduced", 0}, {"same direction", 0}, {"contradicted", 0}, {"unsure", 0}}};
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
  return reproduction_listing(published, measured, options).make();
}

}  // namespace lockstep::detail
