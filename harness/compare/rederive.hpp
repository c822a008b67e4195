// What NVBench's rules say about a pasted row, for any values that round to the printed ones.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "compare/pasted.hpp"

namespace lockstep::detail {

struct rederived {
  bounds change;                   // as a share of the reference
  std::vector<verdict> possible;   // empty when the printed numbers contradict each other
  verdict said = verdict::unsure;  // the only one possible, or else the printed one if that is among them
  bool agrees = false;
};

rederived rederive(const pasted_row& row);

// "benchmark, on GPU", with whichever of them the text gave.
std::string title_of(const pasted_row& row);

listing check_table(std::span<const pasted_row> rows);

}  // namespace lockstep::detail
