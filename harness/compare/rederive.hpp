// Recomputes NVBench's verdict on a published row, for all values that round to the printed ones.
#pragma once

#include <vector>

#include "compare/published.hpp"

namespace lockstep::detail {

struct rederived {
  bounds change;                   // of the printed quantity, as a share of the reference
  std::vector<verdict> possible;   // empty when the printed numbers contradict each other
  verdict said = verdict::unsure;  // the only one possible, or else the printed one if that is among them
  bool agrees = false;
};

rederived rederive(const published_row& row);

// Cmp's time over Ref's, whether the row has times or rates, and all that the rounding allows. It has both figures.
double time_ratio(const published_row& row, const rederived& found);
bounds time_ratio_bounds(const published_row& row, const rederived& found);

listing check_table(const published_tables& published);

}  // namespace lockstep::detail
