#include "compare/measured.hpp"

#include <algorithm>
#include <memory>

#include "compare/comparison.hpp"
#include "compare/readers.hpp"
#include "statistics/medians.hpp"
#include "statistics/paired.hpp"

namespace lockstep::detail {
namespace {

std::optional<variant_pair> usual_pair(const result& contents) {
  const std::vector<std::string>& variants = contents.study.variants;
  std::vector<std::size_t> published;
  for (std::size_t i = 0; i < variants.size(); ++i) {
    const auto has_time = [&](const row_result& row) { return row.description.published_us.contains(variants[i]); };
    if (std::ranges::any_of(contents.rows, has_time)) published.push_back(i);
  }
  if (published.size() == 2) return variant_pair{published[0], published[1]};
  if (contents.study.comparisons.size() != 1) return std::nullopt;
  const harness::comparison& only = contents.study.comparisons[0];
  const auto place = [&](const std::string& name) { return std::ranges::find(variants, name) - variants.begin(); };
  return variant_pair(place(only.baseline), place(only.contender));
}

measured_time time_of(const timed_row& row) {
  return {row.runs.empty() ? 0 : mean_us(row), row.runs, row.no_time, row.faulty};
}

measured_row row_without_times(const timed_row& row) { return {row.benchmark, row.gpu, row.axes, row.work, row.where}; }

// A study's item count is its last axis, which is not the whole size where another axis is a number too.
bool has_one_size(const harness::row_description& row) {
  return std::none_of(row.values.begin(), row.values.end() - 1, [](const std::string& value) {
    return loose_value(value).find_first_not_of("0123456789") == std::string::npos;
  });
}

}  // namespace

measured_set measured_in(result contents) {
  const flush mode = main_flush(contents);
  measured_set measured{.is_a_study = true, .variants = contents.study.variants, .usual = usual_pair(contents)};
  for (const row_result& row : contents.rows) {
    const harness::row_description& described = row.description;
    measured_row made{contents.study.name,
                      contents.measured_on.gpu,
                      axes_of(contents.study, described),
                      {contents.study.states_work || has_one_size(described) ? static_cast<double>(described.items) : 0,
                       static_cast<double>(described.bytes),
                       static_cast<double>(contents.measured_on.peak_bytes_per_second), described.flops}};
    for (const std::string& variant : contents.study.variants) {
      // The median is the figure that the study's own tables show.
      made.times.push_back(time_of(timed_variant(contents, row, variant, mode)));
      made.times.back().us = median_us(row, variant, mode).value_or(0);
    }
    measured.rows.push_back(std::move(made));
  }
  measured.judge_rows = [held = std::make_shared<const result>(std::move(contents)), mode](variant_pair pair) {
    const std::vector<std::string>& names = held->study.variants;
    return paired_verdicts(*held, {.baseline = names[pair.first], .contender = names[pair.second]}, mode);
  };
  return measured;
}

measured_set measured_in(const timings& run) {
  measured_set measured{.variants = {"the file"}};
  for (const timed_row& row : run.rows) measured.rows.emplace_back(row_without_times(row)).times = {time_of(row)};
  return measured;
}

measured_set measured_in(timings reference, timings compared) {
  const auto sides = std::make_shared<const std::pair<timings, timings>>(std::move(reference), std::move(compared));
  std::vector<row_pair> pairs = match_rows(sides->first, sides->second);
  std::erase_if(pairs, [](const row_pair& pair) { return pair.reference == nullptr || pair.compared == nullptr; });

  measured_set measured{.variants = {"the first file", "the second file"}, .usual = variant_pair{0, 1}};
  for (const row_pair& pair : pairs) {
    measured.rows.emplace_back(row_without_times(*pair.reference)).times = {time_of(*pair.reference),
                                                                            time_of(*pair.compared)};
  }
  // The pairs point into the sides.
  measured.judge_rows = [sides, pairs](variant_pair wanted) {
    std::vector<row_pair> ordered = pairs;
    if (wanted.first == 1) {
      for (row_pair& pair : ordered) std::swap(pair.reference, pair.compared);
    }
    return unpaired_verdicts(ordered, {});
  };
  return measured;
}

measured_set joined_studies(std::vector<measured_set> studies) {
  measured_set whole{.is_a_study = true, .usual = studies.at(0).usual};
  for (const measured_set& study : studies) {
    if (study.variants != studies[0].variants || study.usual != whole.usual) whole.usual.reset();
    for (const std::string& name : study.variants) {
      if (std::ranges::count(whole.variants, name) == 0) whole.variants.push_back(name);
    }
  }
  const auto place_in = [names = whole.variants](const measured_set& study, std::size_t variant) {
    return static_cast<std::size_t>(std::ranges::find(study.variants, names[variant]) - study.variants.begin());
  };
  for (const measured_set& study : studies) {
    for (const measured_row& row : study.rows) {
      std::vector<measured_time>& times = whole.rows.emplace_back(row).times;
      times.assign(whole.variants.size(), {.no_time = "the benchmark has no such variant"});
      for (std::size_t variant = 0; variant < times.size(); ++variant) {
        if (const std::size_t own = place_in(study, variant); own < row.times.size()) times[variant] = row.times[own];
      }
    }
  }
  whole.judge_rows = [studies = std::move(studies), place_in](variant_pair wanted) {
    std::vector<std::optional<row_verdict>> row_verdicts;
    for (const measured_set& study : studies) {
      const variant_pair own{place_in(study, wanted.first), place_in(study, wanted.second)};
      if (std::max(own.first, own.second) < study.variants.size()) {
        std::ranges::move(study.judge_rows(own), std::back_inserter(row_verdicts));
      } else {
        row_verdicts.resize(row_verdicts.size() + study.rows.size());
      }
    }
    return row_verdicts;
  };
  return whole;
}

}  // namespace lockstep::detail
