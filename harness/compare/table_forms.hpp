// The two readers behind read_published. Both throw std::invalid_argument, naming the line and the cause.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compare/published.hpp"
#include "compare/text_tables.hpp"

namespace lockstep::detail {

// A table of NVBench's comparison scripts, or one with other names and units in their form. Nothing for any other.
std::optional<std::vector<published_row>> read_comparison(const text_table& table, const table_options& options);

// One figure a row, each as a single reference. A speed-up has its baseline's name as `compared`, if the caption gives
// it.
struct table_figures {
  std::vector<published_row> rows;  // empty if the table holds none
  std::string why_none;
  std::vector<std::string> choices;  // notes on the columns and rows that were left out
  bool is_by_side = false;           // the variant is the one that the text above the table names
};
table_figures read_figures(const text_table& table, const table_options& options, bool has_sides);

// A row that has its table's context and no figures yet.
published_row start_row(const text_table& table, const text_row& row);

// CCCL's scripts print 28 under "Elements[pow2]" for 2^28.
axis_value axis_in(const std::string& header, const std::string& cell);

// One of the statuses of published_row, or empty.
std::string status_in(const std::string& cell);

// Whether a column of percentages holds shares of a peak, as BWUtil does, so that more is faster.
bool names_a_share(const std::string& header);

// Whether a column that follows the figures only comments on them, as Notes or Iterations does.
bool is_remark(const std::string& header);

}  // namespace lockstep::detail
