#include "statistics/fits.hpp"

#include <Eigen/Core>
#include <Eigen/LU>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "statistics/medians.hpp"
#include "statistics/verdicts.hpp"

namespace lockstep::detail {
namespace {

struct timed_size {
  double items;
  double bytes;
  double us;
};

std::optional<fitted_line> fit_line(const std::vector<timed_size>& points) {
  std::set<double> sizes;
  for (const timed_size& point : points) sizes.insert(point.items);
  if (sizes.size() < 3) return std::nullopt;

  // Least squares on (fixed + slope * size) / time = 1. Sizes are scaled by the largest, to keep the matrix well
  // conditioned.
  const timed_size& largest = *std::ranges::max_element(points, {}, &timed_size::items);
  Eigen::Matrix2d normal = Eigen::Matrix2d::Zero();
  Eigen::Vector2d wanted = Eigen::Vector2d::Zero();
  for (const timed_size& point : points) {
    const Eigen::Vector2d terms(1 / point.us, point.items / largest.items / point.us);
    normal += terms * terms.transpose();
    wanted += terms;
  }
  const Eigen::Vector2d best = normal.inverse() * wanted;
  if (!best.allFinite()) return std::nullopt;

  fitted_line line{.fixed_us = best[0], .us_per_item = best[1] / largest.items};
  if (best[1] > 0 && largest.bytes > 0) line.bytes_per_second = largest.bytes / best[1] * 1e6;
  for (const timed_size& point : points)
    line.worst_error = std::max(line.worst_error, std::abs(line.at(point.items) / point.us - 1));
  return line;
}

// Any two lines cross somewhere. So a crossing counts only if, on each side of it, a measured row shows the predicted
// winner ahead by more than the margin.
std::optional<crossing> crossing_of(const series_fit& series, const std::vector<const row_result*>& rows,
                                    const harness::comparison& pair, const harness::margin& margin, flush mode) {
  const auto find = [&](const std::string& variant) {
    return std::ranges::find(series.lines, variant, [](const auto& entry) { return entry.first; });
  };
  if (find(pair.baseline) == series.lines.end() || find(pair.contender) == series.lines.end()) return std::nullopt;
  const fitted_line& baseline = find(pair.baseline)->second;
  const fitted_line& contender = find(pair.contender)->second;
  const bool contender_starts_ahead = contender.fixed_us < baseline.fixed_us;
  const crossing found{(contender.fixed_us - baseline.fixed_us) / (baseline.us_per_item - contender.us_per_item),
                       contender_starts_ahead ? pair.contender : pair.baseline,
                       contender_starts_ahead ? pair.baseline : pair.contender};

  bool holds_below = false;
  bool holds_above = false;
  for (const row_result* row : rows) {
    const std::optional<double> small = median_us(*row, found.faster_below, mode);
    const std::optional<double> large = median_us(*row, found.faster_above, mode);
    if (!small || !large || std::abs(*small - *large) <= margin_share(margin, *large) * *large) continue;
    const bool is_below = static_cast<double>(row->description.items) < found.items;
    holds_below |= is_below && *small < *large;
    holds_above |= !is_below && *large < *small;
  }
  return holds_below && holds_above ? std::optional(found) : std::nullopt;
}

}  // namespace

std::vector<series_fit> fit_series(const result& contents) {
  std::vector<series_fit> all;
  std::map<std::vector<std::string>, std::vector<const row_result*>> rows_of;
  for (const row_result& row : contents.rows) {
    const std::vector<std::string> values(row.description.values.begin(), row.description.values.end() - 1);
    if (!rows_of.contains(values)) all.push_back({.values = values});
    rows_of[values].push_back(&row);
  }
  const flush mode = main_flush(contents);
  for (series_fit& series : all) {
    for (const std::string& variant : contents.study.variants) {
      std::vector<timed_size> points;
      for (const row_result* row : rows_of[series.values]) {
        const harness::row_description& size = row->description;
        const std::optional<double> us = median_us(*row, variant, mode);
        if (us && size.items > 0)
          points.push_back({static_cast<double>(size.items), static_cast<double>(size.bytes), *us});
      }
      if (const auto line = fit_line(points)) series.lines.emplace_back(variant, *line);
    }
    for (const harness::comparison& pair : contents.study.comparisons) {
      if (const auto found = crossing_of(series, rows_of[series.values], pair, contents.study.margin, mode))
        series.crossings.push_back(*found);
    }
  }
  std::erase_if(all, [](const series_fit& series) { return series.lines.empty(); });
  return all;
}

}  // namespace lockstep::detail
