#include "compare/against.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <set>
#include <stdexcept>
#include <utility>

#include "compare/comparison.hpp"
#include "compare/rederive.hpp"
#include "results/words.hpp"
#include "statistics/medians.hpp"
#include "statistics/paired.hpp"

namespace lockstep::detail {
namespace {

using number = std::optional<double>;

std::string listed(const std::set<std::string>& names) { return join({names.begin(), names.end()}, ", "); }

harness::comparison choose_variants(const result& contents, std::vector<std::string> named) {
  const harness::study_description& study = contents.study;
  if (named.empty()) {
    std::ranges::copy_if(study.variants, std::back_inserter(named), [&](const std::string& variant) {
      return std::ranges::any_of(contents.rows,
                                 [&](auto& row) { return row.description.published_us.contains(variant); });
    });
    if (named.size() != 2 && study.comparisons.size() == 1) return study.comparisons[0];
  }
  if (named.size() != 2 || !std::ranges::count(study.variants, named[0]) ||
      !std::ranges::count(study.variants, named[1])) {
    throw std::invalid_argument(fmt::format("--variants must name the two that stand for Ref and Cmp, of \"{}\"",
                                            join(study.variants, "\", \"")));
  }
  return {.baseline = named[0], .contender = named[1]};
}

// Without case, and without the marks that CUB's benchmarks add, as in T{ct}.
std::string plain_axis(const std::string& name) {
  std::string plain;
  for (const unsigned char c : name.substr(0, name.find('{'))) plain += static_cast<char>(std::tolower(c));
  return plain;
}

// --where on an axis that only the table has says which of its values was measured.
axis_values stated_values(std::span<const pasted_row> published, const measured_pairs& measured, axis_values where) {
  std::erase_if(where, [&](const axis_value& given) {
    const auto has_axis = [&](const auto& row) {
      return std::ranges::any_of(row.axes, [&](auto& axis) { return plain_axis(axis.name) == plain_axis(given.name); });
    };
    return std::ranges::any_of(measured.rows, has_axis) || std::ranges::none_of(published, has_axis);
  });
  return where;
}

class matcher {
 public:
  matcher(std::span<const pasted_row> published, const measured_pairs& measured, const matching& names)
      : renamed_(names.renamed) {
    const axis_values stated = stated_values(published, measured, names.where);
    for (const measured_row& row : measured.rows) {
      candidate made{&row};
      for (const axis_values* axes : {&row.axes, &stated}) {
        for (const auto& [name, text] : *axes) made.values[plain_axis(name)] = plain_value(text);
      }
      const auto holds = [&](const axis_value& wanted) {
        return made.has(plain_axis(wanted.name), plain_value(wanted.text));
      };
      if (std::ranges::all_of(names.where, holds)) candidates_.push_back(std::move(made));
    }
    // A heading may be just a title. Headings tell rows apart once one of them means something to the measurement.
    std::set<std::string> headings;
    for (const pasted_row& row : published) headings.insert(our_name(row.benchmark));
    for (const std::string& heading : headings) {
      uses_headings_ |= std::ranges::any_of(candidates_, [&](const candidate& one) { return one.is_under(heading); });
    }
    if (!uses_headings_ && headings.size() > 1) ignored.insert("the headings");
  }

  std::vector<const measured_row*> find(const pasted_row& row) {
    const std::string heading = our_name(row.benchmark);
    axis_values wanted;
    for (const auto& [name, text] : row.axes) wanted.push_back({name, plain_value(our_name(text))});

    std::vector<const measured_row*> found;
    std::size_t most_shared = 0;
    std::set<std::string> unshared;
    for (const candidate& one : candidates_) {
      if (uses_headings_ && !one.is_under(heading)) continue;
      std::set<std::string> lacking;
      const bool fits = std::ranges::all_of(wanted, [&](const axis_value& axis) {
        const std::string name = our_axis(axis.name, one);
        if (!one.values.contains(name)) lacking.insert(axis.name);
        return !one.values.contains(name) || one.has(name, axis.text);
      });
      const std::size_t shared = wanted.size() - lacking.size();
      if (!fits || shared < most_shared || (shared == 0 && !wanted.empty())) continue;
      if (std::exchange(most_shared, shared) < shared) found.clear();
      found.push_back(one.row);
      unshared = std::move(lacking);
    }
    ignored.merge(unshared);
    const auto is_elsewhere = [&](const measured_row* one) { return one->gpu != row.gpu; };
    if (!std::ranges::all_of(found, is_elsewhere)) std::erase_if(found, is_elsewhere);
    return found;
  }

  std::set<std::string> ignored;  // what the table tells rows apart by, and the measurement does not

 private:
  struct candidate {
    const measured_row* row;
    std::map<std::string, std::string> values;

    [[nodiscard]] bool has(const std::string& axis, const std::string& value) const {
      return values.contains(axis) && values.at(axis) == value;
    }
    [[nodiscard]] bool is_under(const std::string& heading) const {
      return row->benchmark == heading ||
             std::ranges::any_of(values, [&](auto& entry) { return entry.second == heading; });
    }
  };

  [[nodiscard]] std::string our_name(const std::string& theirs) const {
    return renamed_.contains(theirs) ? renamed_.at(theirs) : theirs;
  }

  [[nodiscard]] std::string our_axis(const std::string& theirs, const candidate& one) const {
    static const std::map<std::string, std::string> in_our_studies{
        {"t", "type"}, {"offsett", "count"}, {"elements", "items"}};
    const std::string plain = plain_axis(theirs);
    for (const auto& [from, to] : renamed_) {
      if (plain_axis(from) == plain) return plain_axis(to);
    }
    return one.values.contains(plain) || !in_our_studies.contains(plain) ? plain : in_our_studies.at(plain);
  }

  std::map<std::string, std::string> renamed_;
  std::vector<candidate> candidates_;
  bool uses_headings_ = false;
};

struct outcome_of_row {
  const char* word;
  std::string why;
};

outcome_of_row weigh(const pasted_row& row, const rederived& published, const measured_row& measured) {
  const ruling& ours = *measured.ruled;
  const double theirs = 1 + published.change.middle();
  const double tolerance = std::max(margin_share({}, measured.reference_us), std::abs(theirs - 1) / 5);
  const bool same_way =
      (published.said == verdict::slow && ours.low > 1) || (published.said == verdict::fast && ours.high < 1);
  const bool is_precise = (ours.high - ours.low) / 2 <= tolerance;
  if (std::abs(ours.ratio - theirs) <= tolerance && (same_way || is_precise)) return {"reproduced"};
  if (published.said == verdict::same && ours.said == verdict::same) return {"reproduced"};
  if (same_way) return {"same direction"};

  // The published row is one run a side, and has that error.
  const reading reference{std::log(row.reference.time.middle())};
  const reading compared{reference.value + std::log(theirs)};
  const evidence single = unpaired_evidence({&reference, 1}, {&compared, 1}, {}, timed_on::gpu);
  const ruling range = rule_on({&single, 1})[0];
  if (ours.high < range.low || ours.low > range.high) {
    return {"contradicted",
            fmt::format("the published run allows {} to {}", ratio_text(range.low), ratio_text(range.high))};
  }
  return {"unsure",
          is_precise ? "they differ by no more than one run differs from another" : "the measurement needs more runs"};
}

[[noreturn]] void refuse_unmatched(const pasted_row& theirs, const measured_pairs& measured) {
  if (measured.rows.empty()) throw std::runtime_error("the measurement has no rows");
  const measured_row& ours = measured.rows[0];
  throw std::runtime_error(fmt::format(
      R"(no published row matches a measured one. The table starts with "{}" under "{}", and the measurement with "{}" )"
      R"(under "{}"; --map THEIRS=OURS renames an axis, a value or a heading)",
      axes_text(theirs.axes), theirs.benchmark, axes_text(ours.axes), ours.benchmark));
}

// `rivals` are the different published rows, this one included, that match the same measured one.
void add_row(listing& shown, const pasted_row& row, const std::vector<const measured_row*>& found, std::size_t rivals) {
  const rederived published = rederive(row);
  const measured_row* match = found.size() == 1 && rivals == 1 ? found[0] : nullptr;
  const ruling* ours = match != nullptr && match->ruled ? &*match->ruled : nullptr;
  outcome_of_row weighed{"unsure", "not measured"};
  if (found.size() > 1) {
    weighed.why = fmt::format("{} measured rows match, such as {} {}; choose with --where or --map", found.size(),
                              found[0]->benchmark, axes_text(found[0]->axes));
  } else if (rivals > 1) {
    weighed.why = fmt::format("{} published rows match one measured row; choose with --where or --map", rivals);
  } else if (match != nullptr) {
    weighed = ours != nullptr ? weigh(row, published, *match) : outcome_of_row{"unsure", match->no_time};
  }

  const double theirs = 1 + published.change.middle();
  const auto figure = [&](double ruling::* which) { return ours != nullptr ? number(ours->*which) : number(); };
  shown.add_line(title_of(row), row.axes,
                 {{"Published Cmp/Ref", ratio_text(theirs)},
                  {"Published verdict", name_of(published.said)},
                  {"Measured Cmp/Ref", ratio_text(figure(&ruling::ratio))},
                  {"95% interval", ours != nullptr ? ratio_text(ours->low) + " to " + ratio_text(ours->high) : "-"},
                  {"Outcome", weighed.word},
                  {"Why", weighed.why}});
  shown.records.push_back({static_cast<double>(row.line), row.benchmark, row.axes, row.gpu,
                           match != nullptr ? match->gpu : "", theirs, name_of(published.said), figure(&ruling::ratio),
                           figure(&ruling::low), figure(&ruling::high), ours != nullptr ? name_of(ours->said) : "",
                           weighed.word, weighed.why});
  shown.count(weighed.word);
  shown.flagged |= weighed.word == std::string_view("contradicted");
}

}  // namespace

measured_pairs measured_in(const result& contents, const std::vector<std::string>& variants) {
  const harness::comparison pair = choose_variants(contents, variants);
  const flush mode = main_flush(contents);
  const std::vector<std::optional<ruling>> rulings = paired_rulings(contents, pair, mode);
  measured_pairs measured{fmt::format(R"("{}" over "{}")", pair.contender, pair.baseline)};
  for (std::size_t i = 0; i < contents.rows.size(); ++i) {
    const row_result& row = contents.rows[i];
    const std::string why = why_no_time(row, pair.baseline);
    measured.rows.push_back({.benchmark = contents.study.name,
                             .gpu = contents.measured_on.gpu,
                             .axes = axes_of(contents.study, row.description),
                             .reference_us = median_us(row, pair.baseline, mode).value_or(0),
                             .ruled = rulings[i],
                             .no_time = why.empty() ? why_no_time(row, pair.contender) : why});
  }
  return measured;
}

measured_pairs measured_in(const timings& reference, const timings& compared) {
  const std::vector<row_pair> pairs = match_rows(reference, compared);
  const std::vector<std::optional<ruling>> rulings = unpaired_rulings(pairs, {});
  measured_pairs measured{"the second file over the first"};
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    if (pairs[i].reference == nullptr || pairs[i].compared == nullptr) continue;
    const timed_row& row = *pairs[i].reference;
    measured.rows.push_back(
        {row.benchmark, row.gpu, row.axes, rulings[i] ? mean_us(row) : 0, rulings[i], pairs[i].why_not_timed()});
  }
  return measured;
}

listing set_beside(std::span<const pasted_row> published, const measured_pairs& measured, const matching& names) {
  listing shown{.format = "lockstep-reproduction",
                .fields = {"line", "benchmark", "axes", "published_gpu", "measured_gpu", "published_ratio",
                           "published_verdict", "measured_ratio", "low", "high", "measured_verdict", "outcome", "why"},
                .counts = {{"reproduced", 0}, {"same direction", 0}, {"contradicted", 0}, {"unsure", 0}}};
  matcher rows(published, measured, names);
  std::set<std::string> their_gpus;
  std::set<std::string> our_gpus;
  std::set<const measured_row*> used;
  std::vector<std::vector<const measured_row*>> matches;
  std::map<const measured_row*, std::set<std::pair<std::string, std::string>>> claims;
  for (const pasted_row& row : published) {
    const auto& found = matches.emplace_back(rows.find(row));
    if (found.size() == 1) claims[found[0]].emplace(row.benchmark, axes_text(row.axes));
  }
  for (std::size_t i = 0; i < published.size(); ++i) {
    const pasted_row& row = published[i];
    const std::vector<const measured_row*>& found = matches[i];
    add_row(shown, row, found, found.size() == 1 ? claims[found[0]].size() : 0);
    their_gpus.insert(row.gpu.empty() ? "a GPU that the text does not name" : row.gpu);
    for (const measured_row* one : found) our_gpus.insert(one->gpu.empty() ? "an unnamed device" : one->gpu);
    used.insert(found.begin(), found.end());
  }
  if (used.empty()) refuse_unmatched(published.front(), measured);

  shown.notes = {
      fmt::format("Published on {}. Measured on {}: {}.", listed(their_gpus), listed(our_gpus), measured.subject)};
  if (their_gpus != our_gpus) shown.notes.emplace_back("The GPUs differ, which may change a ratio by itself.");
  if (!rows.ignored.empty()) {
    shown.notes.push_back(
        fmt::format("Rows were matched without {}, which the measurement lacks; see --map.", listed(rows.ignored)));
  }
  if (used.size() < measured.rows.size()) {
    shown.notes.push_back(
        fmt::format("Measured, and not in the table: {}.", rows_text(measured.rows.size() - used.size())));
  }
  return shown;
}

}  // namespace lockstep::detail
