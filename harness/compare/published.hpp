// Published tables, as people paste or save them: NVBench's comparisons, and any other table of times, rates or
// speed-ups.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compare/quantities.hpp"
#include "report/listing.hpp"
#include "statistics/verdicts.hpp"

namespace lockstep::detail {

struct published_side {
  std::string name;             // the variant's, if the table gives one
  std::optional<bounds> value;  // in the row's unit; nothing where the table has none
  std::optional<bounds> noise;  // as a share; infinite where NVBench had too few samples
  bounds least;                 // these two in a table of the robust script
  bounds third_quartile;
};

enum class row_form {
  usual,   // of nvbench_compare
  robust,  // of nvbench_compare_robust
  pair,    // two figures of any other table, or a speed-up
  single,  // one figure, which is the reference
};

struct published_row {
  std::size_t line = 0;
  std::string benchmark;      // the heading above the table
  bool is_benchmark = false;  // whether a program printed that, so that it is more than a title
  std::string gpu;
  axis_values axes;  // one without a name is an argument of Google Benchmark's, or a size from the header
  row_form form = row_form::usual;
  unit in;
  published_side reference;
  published_side compared;
  std::optional<bounds> difference;
  std::optional<bounds> change;  // as a share of the reference
  std::string status;            // FAST, SAME, SLOW, AMBG, ????, PASS or FAIL; empty without that column
  std::string failure;           // why its figures do not count, if the table says that the run failed or was wrong

  [[nodiscard]] bool has_both() const { return reference.value && compared.value; }
};

// What the command line and the measurement say about a table that is not one of NVBench's comparisons.
struct table_options {
  std::vector<std::string> values;  // the columns that hold the figures
  std::string variant_column;
  std::optional<unit> in;  // of figures that state none

  // A variant's place among the measurement's, and whether that has an axis. Both are empty without a measurement.
  std::function<std::optional<std::size_t>(const std::string&)> place_of_variant;
  std::function<bool(const std::string&)> has_axis;
};

struct published_tables {
  std::vector<published_row> rows;
  std::vector<std::string> notes;  // on the tables that were not read
};

// Throws std::invalid_argument, naming the line and the cause, for a row that it cannot read, for an ambiguous table,
// or if there is no row.
published_tables read_published(std::string_view text, const table_options& options = {});

// "benchmark, on GPU", with whichever of them the text gave.
std::string title_of(const published_row& row);

// With a name for each axis that has none.
axis_values shown_axes(const published_row& row);

}  // namespace lockstep::detail
