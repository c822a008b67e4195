#include "ab/comment.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "report/findings.hpp"
#include "report/latex.hpp"
#include "report/numbers.hpp"
#include "report/summary.hpp"
#include "report/text.hpp"
#include "sass/names.hpp"
#include "statistics/medians.hpp"
#include "statistics/paired.hpp"
#include "storage/json_text.hpp"
#include "support/strings.hpp"

namespace lockstep::detail::ab {
namespace {

using words = std::vector<std::string>;

bool is_launched(const sass::kernel& kernel, const std::vector<kernel_launch>& launches) {
  return std::ranges::count(launches, kernel.symbol, &kernel_launch::symbol) > 0;
}

std::string shapes_text(const std::vector<kernel_launch>& launches) {
  words shapes;
  for (const kernel_launch& launch : launches) shapes.push_back(launch.shape);
  return join(shapes, " ");
}

class comment {
 public:
  explicit comment(const observations& found) : found_(found), code_(found.code) {
    if (names_variants_) keep_launched_kernels();
    if (!code_[0].kernels.empty() && !code_[1].kernels.empty()) sass_ = sass::compare(code_[0], code_[1]);
    answer_on_code();
    if (found.timings.empty()) return;
    answer_on_outputs();
    for (const result& timed : found.timings) add_timings(timed);
    answer_on_times();
    answer_on_unpaired();
  }

  [[nodiscard]] std::string markdown(const sass::render_options& shown) const {
    std::string text = fmt::format("## {}: {} against {}\n\n", markdown_text(found_.file),
                                   markdown_text(found_.sides[1].name), markdown_text(found_.sides[0].name));
    for (const std::string& sentence : answer_) text += "- " + markdown_paragraph(sentence) + "\n";
    for (const std::string& note : found_.notes) text += "\n" + markdown_paragraph(note) + "\n";
    text += timings_;
    if (!sass_) return text;
    const std::string section = "\n" + sass::to_markdown(*sass_, shown);
    for (std::size_t i = 0; i < section.size(); ++i) {
      text += section[i];
      if (section.compare(i, 2, "\n#") == 0) text += '#';  // its headings go one level down
    }
    return text;
  }

  [[nodiscard]] std::string json(const sass::render_options& shown) const {
    return fmt::format(R"({{"format":"lockstep-ab","version":1,"file":{},"ref":{},"cmp":{},"answer":{},"notes":{},)"
                       "\n\"sass\":{},\"timing\":{}}}\n",
                       json_string(found_.file), json_string(found_.sides[0].name), json_string(found_.sides[1].name),
                       json_strings(answer_), json_strings(found_.notes), sass_ ? sass::to_json(*sass_, shown) : "null",
                       found_.timings.empty() ? "null" : summary_json(found_.timings));
  }

  [[nodiscard]] std::string csv(const sass::render_options& shown) const {
    return found_.timings.empty() && sass_ ? sass::to_csv(*sass_, shown) : to_csv(found_.timings);
  }

  [[nodiscard]] std::string latex(const sass::render_options& shown) const {
    std::string text =
        latex_comment(fmt::format("{}: {} against {}", found_.file, found_.sides[1].name, found_.sides[0].name));
    for (const std::string& sentence : answer_) text += latex_comment(sentence);
    for (const std::string& note : found_.notes) text += latex_comment(note);
    return text + latex_timings_ + (sass_ ? "\n" + sass::to_latex(*sass_, shown) : "");
  }

 private:
  // A build holds the kernels of all its variants. Keep only those that the chosen variants launch.
  void keep_launched_kernels() {
    std::array<std::vector<kernel_launch>, 2> launches;
    for (const inspection& one : found_.inspections.paired) {
      for (std::size_t side = 0; side < 2; ++side) {
        launches[side].insert(launches[side].end(), one.launches[side].begin(), one.launches[side].end());
      }
    }
    if (launches[0].empty() || launches[1].empty()) return;
    for (std::size_t side = 0; side < 2; ++side) {
      std::erase_if(code_[side].kernels, [&](const sass::kernel& kernel) {
        return kernel.is_entry && !is_launched(kernel, launches[side]);
      });
    }
    knows_launches_ = true;
  }

  // A launched kernel whose machine code was not read, or null. It matches by demangled name, because copies of a
  // kernel in several sources are merged, whatever their symbols.
  [[nodiscard]] const kernel_launch* launch_without_code(const inspection& one) const {
    for (std::size_t side = 0; side < 2; ++side) {
      for (const kernel_launch& launch : one.launches[side]) {
        if (std::ranges::count(code_[side].kernels, sass::demangled(launch.symbol), &sass::kernel::name) == 0)
          return &launch;
      }
    }
    return nullptr;
  }

  void answer_on_code() {
    if (!sass_) {
      answer_.emplace_back("SASS: not compared, since a side has no kernel of its own.");
      return;
    }
    std::map<sass::grade, std::size_t> grades;
    for (const sass::kernel_pair& pair : sass_->pairs) ++grades[pair.result.given];
    if (!names_variants_) {
      answer_.push_back(fmt::format("SASS, by kernel: {}.", counts_text(grades)));
    } else if (knows_launches_) {
      answer_.push_back(fmt::format("SASS of the kernels that the variants launch: {}.", counts_text(grades)));
    } else {
      answer_.push_back(
          fmt::format("SASS of the whole builds, by kernel: {}. That does not compare the variants: only "
                      "a launch that a graph captures on a GPU shows which kernels are whose.",
                      counts_text(grades)));
    }
    if (!sass_->uncompiled_differences.empty()) answer_.back() += " Code that is only PTX or LTO IR differs.";
    for (const inspection& one : found_.inspections.paired) {
      if (const kernel_launch* unseen = launch_without_code(one)) {
        answer_.back() += fmt::format(" That leaves out {}, which is launched from another library.",
                                      sass::abbreviated(sass::demangled(unseen->symbol)));
        break;
      }
    }
  }

  void answer_on_outputs() {
    static constexpr std::array phrases{"the same bit for bit", "accepted by both sides' checks",
                                        "not compared with each other", "DIFFERENT", "not compared"};
    std::map<agreement, std::vector<const inspection*>> kinds;
    for (const inspection& one : found_.inspections.paired) kinds[one.outputs].push_back(&one);
    words parts;
    for (const auto& [kind, cases] : kinds) {
      const std::string& why = cases[0]->why;
      parts.push_back(fmt::format("{} in {}{}", phrases.at(static_cast<std::size_t>(kind)),
                                  count_of(cases.size(), "case", "cases"), why.empty() ? "" : " (" + why + ")"));
    }
    if (!parts.empty()) answer_.push_back(fmt::format("Outputs: {}.", join(parts, "; ")));
  }

  // Whether the kernels that this case launches are identical on both sides, even if other kernels differ.
  [[nodiscard]] bool runs_same_code(const inspection* one) const {
    if (!sass_) return false;
    if (one == nullptr || one->launches[0].empty() || one->launches[1].empty()) {
      return sass_->all_identical() && !names_variants_;
    }
    if (launch_without_code(*one) != nullptr || !sass_->uncompiled_differences.empty()) return false;
    bool has_any = false;
    for (const sass::kernel_pair& pair : sass_->pairs) {
      const bool by_ref = pair.ref != nullptr && is_launched(*pair.ref, one->launches[0]);
      const bool by_cmp = pair.cmp != nullptr && is_launched(*pair.cmp, one->launches[1]);
      const bool may_run = by_ref || by_cmp || !pair.newest().is_entry;
      if (by_ref != by_cmp || (may_run && pair.result.given != sass::grade::identical)) return false;
      has_any |= by_ref;
    }
    return has_any;
  }

  void count_difference(const result& timed, std::size_t row, std::size_t pair) {
    const auto found = std::ranges::find_if(found_.inspections.paired, [&](const inspection& one) {
      return one.study == timed.study.name && one.row == row && one.pair == pair;
    });
    const inspection* one = found == found_.inspections.paired.end() ? nullptr : &*found;
    if (!runs_same_code(one)) return;
    ++unexplained_;
    if (one == nullptr || !shapes_.empty() || one->launches[0].empty() || one->launches[1].empty()) return;
    const std::string ref = shapes_text(one->launches[0]), cmp = shapes_text(one->launches[1]);
    if (ref == cmp) return;
    shapes_ = fmt::format(" On {}, ref launches {} and cmp {}.", row_name(timed.study, timed.rows[row].description),
                          ref, cmp);
  }

  void add_timings(const result& timed) {
    const flush mode = main_flush(timed);
    table shown{.title = fmt::format("Times of {} on {}", timed.study.name, timed.measured_on.gpu),
                .header = timed.study.axes};
    shown.header.insert(shown.header.end(),
                        {"Variant", "Ref, us", "Cmp, us", "Change", "95% interval", "Verdict", "Why"});
    for (std::size_t pair = 0; pair < timed.study.comparisons.size(); ++pair) {
      const harness::comparison& sides = timed.study.comparisons[pair];
      const std::vector<std::optional<row_verdict>> row_verdicts = paired_verdicts(timed, sides, mode);
      for (std::size_t row = 0; row < timed.rows.size(); ++row) {
        const row_result& held = timed.rows[row];
        if (held.measurements.empty()) continue;
        words& line = shown.lines.emplace_back(held.description.values);
        line.insert(line.end(), {sides.name, time_text(median_us(held, sides.baseline, mode)),
                                 time_text(median_us(held, sides.contender, mode))});
        if (const std::optional<row_verdict>& given = row_verdicts[row]) {
          line.insert(line.end(), {change_text(given->ratio - 1),
                                   change_text(given->low - 1) + " to " + change_text(given->high - 1),
                                   name_of(given->said), given->why});
          ++verdicts_[given->said];
          ratios_.push_back(given->ratio);
          if (given->said == verdict::fast || given->said == verdict::slow) count_difference(timed, row, pair);
        } else {
          const std::string of_ref = why_no_time(held, sides.baseline);
          line.insert(line.end(), {"-", "-", "-",
                                   of_ref.empty() ? "cmp: " + why_no_time(held, sides.contender) : "ref: " + of_ref});
          faults_ += is_faulty(held, sides.baseline) || is_faulty(held, sides.contender) ? 1 : 0;
        }
      }
    }
    latex_timings_ += to_latex(shown);
    timings_ += fmt::format("\n### Times of {}\n\n{}\n{}, driver {}, {}, cache mode {}.\n",
                            markdown_text(timed.study.name), to_markdown(shown),
                            markdown_paragraph(timed.measured_on.gpu), markdown_text(timed.measured_on.driver),
                            count_of(timed.runs.size(), "process", "processes"), name_of(mode));
    for (const std::string& note : notes(timed)) timings_ += "\n" + markdown_paragraph(note) + "\n";
    for (const table& audit : audit_findings(timed).tables) {
      latex_timings_ += to_latex(audit);
      if (!audit.lines.empty())
        timings_ += fmt::format("\n### {}\n\n{}", markdown_text(audit.title), to_markdown(audit));
    }
  }

  void answer_on_unpaired() {
    for (std::size_t side = 0; side < 2; ++side) {
      const words& names = found_.inspections.unpaired[side];
      if (names.empty()) continue;
      answer_.push_back(fmt::format("Not compared, since only {} runs it: {}{}.", side_names[side], names[0],
                                    names.size() > 1 ? fmt::format(" and {} more", names.size() - 1) : ""));
    }
  }

  void answer_on_times() {
    if (faults_ > 0)
      answer_.push_back(fmt::format("A side is WRONG or failed in {}.", count_of(faults_, "case", "cases")));
    if (const std::optional<double> mean = geometric_mean(ratios_)) {
      answer_.push_back(
          fmt::format("Time: {}. The geometric mean changes by {}.", counts_text(verdicts_), change_text(*mean - 1)));
    }
    if (unexplained_ == 0) return;
    answer_.push_back(
        fmt::format("The SASS is identical, yet the time really differs in {}. Look at the host code, the "
                    "launch shape or the state of memory.{}",
                    count_of(unexplained_, "case", "cases"), shapes_));
  }

  const observations& found_;
  std::array<sass::binary, 2> code_;
  bool names_variants_ = !found_.sides[0].variant.empty() || !found_.sides[1].variant.empty();
  bool knows_launches_ = false;
  std::optional<sass::comparison> sass_;
  words answer_;
  std::string timings_;
  std::string latex_timings_;
  std::map<verdict, std::size_t> verdicts_;
  std::vector<double> ratios_;
  std::size_t faults_ = 0;
  std::size_t unexplained_ = 0;
  std::string shapes_;  // of the first such case where they differ
};

}  // namespace

std::string comment_on(const observations& found, const std::string& format, const sass::render_options& shown) {
  const comment made(found);
  if (format == "latex") return made.latex(shown);
  return format == "json" ? made.json(shown) : format == "csv" ? made.csv(shown) : made.markdown(shown);
}

}  // namespace lockstep::detail::ab
