// A row's stated work over a variant's time, and the most that the GPU can do.
#pragma once

#include <optional>
#include <string>

#include "report/findings.hpp"

namespace lockstep::detail {

// Each is absent without a time, or where the row does not state that work.
struct rates {
  std::optional<double> items_per_second;
  std::optional<double> bytes_per_second;
  std::optional<double> flops_per_second;
};

rates rates_of(const row_result& row, const std::string& variant, flush mode);

// For the row's kind of arithmetic, if it is known of that GPU.
std::optional<double> peak_flops_of(const platform& where, const harness::row_description& row);

// The table of rates, for a study that shows them.
findings rate_findings(const result& contents);

}  // namespace lockstep::detail
