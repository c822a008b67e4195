// Judges a published table against a new measurement of the same rows.
#pragma once

#include <string>
#include <vector>

#include "compare/measured.hpp"
#include "compare/published.hpp"

namespace lockstep::detail {

struct against_options {
  matching names;
  std::vector<std::string> variants;  // that stand for Ref and Cmp, or the one that a table of one run is about
  bool absolute = false;              // whether the values are judged too, and not only their ratios
  bool flags_unmeasured = false;      // whether a published figure without a measured one is flagged
  const char* variants_option = "--variants";  // how the command names variants, for its messages
};

// Lets the reader of the table recognise the measurement's variants and axes. Both arguments must outlive `reading`.
// Throws std::runtime_error if the variants named are not different ones of the measurement.
void describe_measurement(const measured_set& measured, const against_options& options, table_options& reading);

// Throws std::runtime_error if no published row matches a measured one.
listing judge_table(const published_tables& published, const measured_set& measured, const against_options& options);

}  // namespace lockstep::detail
