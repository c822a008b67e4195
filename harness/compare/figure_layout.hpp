// The roles of the columns in a table of times, rates or speed-ups: figures, variant, axes and the rest.
#pragma once

#include <string>
#include <vector>

#include "compare/columns.hpp"
#include "compare/published.hpp"

namespace lockstep::detail {

// The pointers point into `columns`, so it may be moved but not copied. A role that no column has is null or empty.
struct figure_layout {
  std::vector<table_column> columns;
  std::vector<const table_column*> values;  // the figures to read
  std::vector<const table_column*> axes;
  std::vector<const table_column*> left_out;  // other figures, and remarks
  const table_column* variant = nullptr;
  const table_column* benchmark = nullptr;  // the names in Google Benchmark's output
  const table_column* units = nullptr;
  const table_column* status = nullptr;
  const table_column* gpu = nullptr;
  bool is_across_sizes = false;       // the headers of `values` are sizes, and not variants
  bool has_units_in_names = false;    // each line is a quantity of its own, such as "Latency (ms)"
  bool is_google_comparison = false;  // the output of Google Benchmark's compare.py
  std::string why_none;               // why there are no `values`, if the table has numbers
};

// Throws std::invalid_argument, naming the option that would settle it, if the roles are ambiguous.
figure_layout find_layout(const text_table& table, const table_options& options);

}  // namespace lockstep::detail
