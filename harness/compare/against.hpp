// A published table beside a new measurement of the same two things.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compare/pasted.hpp"
#include "compare/timings.hpp"

namespace lockstep::detail {

struct measured_row {
  std::string benchmark;
  std::string gpu;
  axis_values axes;
  double reference_us = 0;
  std::optional<ruling> ruled;
  std::string no_time;  // why there is no ruling
};

struct measured_pairs {
  std::string subject;  // what stands for Ref and Cmp, in words
  std::vector<measured_row> rows;
};

// With no variants named: the two that have published times, or the study's only comparison.
// Throws std::invalid_argument when that does not settle it.
measured_pairs measured_in(const result& contents, const std::vector<std::string>& variants);
measured_pairs measured_in(const timings& reference, const timings& compared);

struct matching {
  std::map<std::string, std::string> renamed;  // from the table's axes, values and headings to the measurement's
  axis_values where;                           // what a measured row must have, or is taken to have
};

// Throws std::runtime_error when no row matches.
listing set_beside(std::span<const pasted_row> published, const measured_pairs& measured, const matching& names);

}  // namespace lockstep::detail
