// Each variant's time as a fixed cost plus a cost for each item, over the rows that differ only in size.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "model/result.hpp"

namespace lockstep::detail {

struct fitted_line {
  double fixed_us = 0;
  double us_per_item = 0;
  std::optional<double> bytes_per_second;  // when the rows state their bytes, and the time grows with them
  double worst_error = 0;                  // as a share of a row's time

  [[nodiscard]] double at(double items) const { return fixed_us + us_per_item * items; }
};

struct crossing {
  double items = 0;
  std::string faster_below;
  std::string faster_above;
};

struct series_fit {
  std::vector<std::string> values;                         // on every axis but the last
  std::vector<std::pair<std::string, fitted_line>> lines;  // of the variants that have times at three sizes or more
  // Of the study's comparisons, where on each side of the crossing a row shows the win by more than the margin.
  std::vector<crossing> crossings;
};

// It minimises relative errors, since absolute ones would let the largest row decide the fit. Series with no line are
// left out.
std::vector<series_fit> fit_series(const result& contents);

}  // namespace lockstep::detail
