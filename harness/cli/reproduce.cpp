// lockstep reproduce: builds a benchmark, measures the rows of a published table with it, and judges each.
#include "cli/reproduce.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "ab/pairing.hpp"
#include "building/compiler.hpp"
#include "cli/compare.hpp"
#include "cli/side_timing.hpp"
#include "compare/against.hpp"
#include "compare/wanted_rows.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "support/strings.hpp"
#include "timing/device.hpp"
#include "timing/registry.hpp"

namespace lockstep::detail {
namespace {

// What a table's column may call the side.
std::string short_name(const ab::side& one) { return one.variant.empty() ? one.name : one.variant; }

// Makes the two sides the two variants. If each side runs several of the benchmark's own variants, those become an
// axis.
std::vector<measured_set> by_side(const result& timed, std::span<const ab::side> sides) {
  std::vector<measured_set> sets;
  for (const harness::comparison& pair : timed.study.comparisons) {
    result part = timed;
    part.study.variants = {pair.baseline, pair.contender};
    part.study.comparisons = {pair};
    measured_set& set = sets.emplace_back(measured_in(std::move(part)));
    set.variants = {short_name(sides[0]), short_name(sides[1])};
    if (timed.study.comparisons.size() == 1) continue;
    for (measured_row& row : set.rows) row.axes.push_back({"Variant", pair.name});
  }
  return sets;
}

class table_reproduction {
 public:
  explicit table_reproduction(const reproduce_arguments& arguments) : arguments_(arguments) {
    sides_.push_back(ab::parse_side(arguments.ref));
    if (!arguments.cmp.empty()) sides_.push_back(ab::parse_side(arguments.cmp));
    if (arguments.ref == arguments.cmp) refuse_one_side_twice();
    if (!std::filesystem::is_regular_file(arguments.file))
      throw std::runtime_error(arguments.file + ": there is no such file");
    require_place_for_timings(arguments.timing);
  }

  int run() {
    if (!arguments_.list && !gpu_architecture()) require_device();
    catch_interruptions();
    build();
    read_table();
    choose_rows();
    const std::vector<result> planned = unmeasured_results();
    // A dry run, so that a column that matches no variant is refused before the timing.
    judge_table(published_, measured(planned), options_);
    if (arguments_.list) return list(planned);

    if (sides_.size() == 2) inspect_in_a_process(folder_.path(), built_, "");
    const side_timings timed = time_sides(folder_.path(), sides_, arguments_.timing, toolkit_);
    if (timed.results.empty()) throw std::runtime_error("no row was measured");
    listing shown = judge_table(published_, measured(timed.results), options_);
    if (!timed.stopped_by.empty()) shown.notes.insert(shown.notes.begin(), note_on_stop(timed));
    const int status = show_listing(shown, arguments_.timing.format);
    if (!timed.stopped_by.empty()) throw std::runtime_error(timed.stopped_by);
    return status;
  }

 private:
  [[noreturn]] static void refuse_one_side_twice() {
    throw std::runtime_error("--ref and --cmp are the same code, and that is always as fast as itself");
  }

  static void require_device() {
    try {
      open_device();
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(
          fmt::format("{}. Without a GPU, --list shows the rows that would be measured", error.what()));
    }
  }

  void build() {
    built_ = ab::build_sides({std::filesystem::canonical(arguments_.file),
                              arguments_.flags,
                              {gpu_architecture().value_or("sm_90")},
                              folder_.path()},
                             sides_);
    listed_ = unmeasured_results();
    if (listed_.empty()) throw std::runtime_error(arguments_.file + ": its benchmark has no rows");
    const bool is_one_build =
        sides_.size() == 2 && sides_[0].revision == sides_[1].revision && sides_[0].flags == sides_[1].flags;
    // The paired variants are called "ref NAME" and "cmp NAME".
    const std::vector<std::string>& paired = listed_[0].study.variants;
    if (is_one_build && paired[0].substr(3) == paired[1].substr(3)) refuse_one_side_twice();
  }

  // The benchmark's names help to tell the table's axes from its variants.
  void read_table() {
    const measured_set listed = measured(listed_);
    if (sides_.size() == 2 || listed.variants.size() == 1) options_.variants = listed.variants;
    table_options reading = table_options_;
    describe_measurement(listed, options_, reading);
    try {
      published_ = read_published(table_text_, reading);
    } catch (const std::invalid_argument& error) {
      throw std::runtime_error(arguments_.table + ": " + error.what());
    }
    keep_chosen_rows(published_, options_.names);
    if (sides_.size() == 2 && !sides_[0].variant.empty() && !sides_[1].variant.empty()) require_no_other_variant();

    const bool is_one_run =
        std::ranges::all_of(published_.rows, [](const published_row& row) { return row.form == row_form::single; });
    const bool names_no_variant =
        std::ranges::all_of(published_.rows, [](const published_row& row) { return row.reference.name.empty(); });
    if (!is_one_run && listed.variants.size() == 1) {
      throw std::runtime_error(
          "the table compares two runs; give the second side with --cmp, or choose one column with --value");
    }
    if (is_one_run && names_no_variant && listed.variants.size() > 1) {
      throw std::runtime_error(
          sides_.size() == 2
              ? "the table holds one run; leave out --cmp, or name its column of variants with --variant-column"
              : fmt::format("the table holds one run; say which of {} it is about with --ref variant:NAME, or name its "
                            "column of variants with --variant-column",
                            join(listed.variants, ", ")));
    }
    options_.absolute |= is_one_run;  // which has no ratio to judge
  }

  // If a table has only two variant names, they may stand for the two sides whatever they are. But not if one of them
  // is a third variant of the benchmark.
  void require_no_other_variant() const {
    std::set<std::string> names;
    for (const published_row& row : published_.rows) {
      for (const published_side* side : {&row.reference, &row.compared})
        names.insert(loose_value(options_.names.our_name(side->name)));
    }
    for (const std::string& variant : ab::all_variants(folder_.path())) {
      const bool is_a_side = variant == sides_[0].variant || variant == sides_[1].variant;
      if (is_a_side || names.size() > 2 || !names.contains(loose_value(variant))) continue;
      throw std::runtime_error(fmt::format(
          "the table is about the variant \"{0}\", which neither side runs; give variant:{0} as a side", variant));
    }
  }

  void choose_rows() {
    const measured_set listed = measured(listed_);
    const wanted_rows wanted = rows_wanted_by(published_, listed, options_.names);
    if (wanted.rows.empty()) judge_table(published_, listed, options_);  // throws, naming why no row matches
    std::vector<ab::requested_row> requests;
    for (const measured_row& row : wanted.rows) {
      requests.push_back({row.benchmark});
      for (const axis_value& axis : row.axes) requests.back().values.push_back(axis.text);
    }
    ab::request_rows(folder_.path(), requests);

    std::vector<std::string>& notes = published_.notes;
    notes.insert(notes.end(), wanted.notes.begin(), wanted.notes.end());
    notes.push_back(fmt::format("Built from {} with {}{}{}.", arguments_.file, toolkit_,
                                arguments_.flags.empty() ? "" : " and ", join(arguments_.flags, " ")));
    notes.insert(notes.end(), built_.notes.begin(), built_.notes.end());
  }

  [[nodiscard]] std::vector<result> unmeasured_results() const {
    std::vector<result> blanks;
    std::ranges::transform(ab::paired_studies(folder_.path()), std::back_inserter(blanks), blank_result);
    return blanks;
  }

  [[nodiscard]] measured_set measured(const std::vector<result>& results) const {
    if (results.empty()) throw std::runtime_error("the benchmark has none of the table's rows");
    std::vector<measured_set> sets;
    for (const result& timed : results) {
      std::ranges::move(sides_.size() == 2 ? by_side(timed, sides_) : std::vector{measured_in(timed)},
                        std::back_inserter(sets));
    }
    return joined_studies(std::move(sets));
  }

  [[nodiscard]] int list(const std::vector<result>& planned) const {
    table rows{.header = {"Row"}};
    for (const result& blank : planned) {
      for (const row_result& row : blank.rows) rows.lines.push_back({row_name(blank.study, row.description)});
    }
    print_output(to_text(rows, arguments_.timing.format));
    for (const std::string& note : published_.notes) fmt::print(stderr, "{}\n", printable(note));
    return exit_nothing_to_flag;
  }

  const reproduce_arguments& arguments_;
  std::string table_text_ = read_file(arguments_.table);
  table_options table_options_ = table_options_of(arguments_.columns);
  against_options options_{.names = matching_of(arguments_.names),
                           .absolute = arguments_.absolute,
                           .flags_unmeasured = true,
                           .variants_option = "--ref variant:NAME and --cmp variant:NAME"};
  std::string toolkit_ = nvcc_version();
  temporary_folder folder_;
  std::vector<ab::side> sides_;
  ab::built_sides built_;
  std::vector<result> listed_;  // with the rows that the benchmarks list themselves, and no times
  published_tables published_;
};

}  // namespace

int run_reproduce(const reproduce_arguments& arguments) { return table_reproduction(arguments).run(); }

}  // namespace lockstep::detail
