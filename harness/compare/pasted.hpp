// The tables that NVBench's comparison scripts print, as people paste them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "results/listing.hpp"
#include "statistics/verdicts.hpp"

namespace lockstep::detail {

// All that a rounded number may stand for.
struct bounds {
  double low = 0;
  double high = 0;

  [[nodiscard]] double middle() const { return low == high ? low : (low + high) / 2; }
};

// Times are in microseconds, and percentages are shares.
struct pasted_side {
  bounds time;
  std::optional<bounds> noise;
  bounds least;  // these two in a table of the robust script
  bounds third_quartile;
};

struct pasted_row {
  std::size_t line = 0;
  std::string benchmark;  // the heading above the table
  std::string gpu;
  axis_values axes;
  bool robust = false;
  pasted_side reference;
  pasted_side compared;
  std::optional<bounds> difference;
  std::optional<bounds> change;
  std::string status;  // FAST, SAME, SLOW, AMBG, ????, PASS or FAIL; empty without that column
};

// Throws std::invalid_argument, naming the line and the cause, for a row that it cannot read or when there is none.
std::vector<pasted_row> read_pasted(std::string_view text);

}  // namespace lockstep::detail
