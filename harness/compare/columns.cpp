#include "compare/columns.hpp"

#include <algorithm>

#include "compare/table_forms.hpp"
#include "compare/words.hpp"
#include "support/strings.hpp"

namespace lockstep::detail {
namespace {

// Removes the words for the quantity: "CUB mean time" gives "CUB".
std::string variant_in(const std::string& name) {
  std::string variant = name;
  std::vector<view> pieces = split(name, " _()");
  for (auto piece = pieces.rbegin(); piece != pieces.rend(); ++piece) {
    if (is_one_of(lower(*piece), {"time", "times",   "runtime", "latency",    "duration", "elapsed",     "bandwidth",
                                  "bw",   "bwutil",  "util",    "throughput", "perf",     "performance", "mean",
                                  "avg",  "average", "median",  "speedup",    "speed-up", "of",          "peak"})) {
      variant.erase(piece->data() - name.data(), piece->size());
    }
  }
  return std::string(trimmed(replaced(variant, {{"()", ""}}), " _,:"));
}

}  // namespace

bool names_a_speed_up(const std::string& header) {
  const std::string letters = replaced(lower(header), {{" ", ""}, {"-", ""}, {"_", ""}});
  return contains(letters, "speedup") || contains(letters, "faster");
}

bool names_a_statistic(const std::string& header) {
  return has_word(header,
                  {"min", "max", "std",  "stddev",     "stdev", "sd",     "error", "err",         "noise", "iqr", "p90",
                   "p95", "p99", "diff", "difference", "delta", "change", "saved", "improvement", "δ",     "Δ"});
}

std::string quoted_list(const std::vector<const table_column*>& columns) {
  std::vector<std::string> headers;
  for (const table_column* one : columns) headers.push_back('"' + one->header + '"');
  return join(headers, ", ");
}

std::vector<view> cells_of(const text_table& table, std::size_t place) {
  std::vector<view> cells;
  for (const text_row& row : table.rows) {
    if (place < row.cells.size() && !is_missing(row.cells[place])) cells.push_back(row.cells[place]);
  }
  return cells;
}

table_column describe_column(const text_table& table, std::size_t place) {
  const std::string& header = table.header.cells[place];
  const named_unit parsed = split_header(header);
  table_column column{place, header, variant_in(parsed.name), parsed.in};
  if (!column.usual && names_a_speed_up(header)) column.usual = unit_named("speed-up");
  if (!column.usual && has_word(header, {"slowdown"})) column.usual = unit_named("slowdown");

  const std::vector<view> cells = cells_of(table, place);
  const comma commas = comma_in(cells) == comma::decimal ? comma::decimal : comma::grouping;
  std::size_t numbers = 0;
  for (const view cell : cells) {
    const std::optional<printed_figure> found = read_figure(cell, commas, column.usual);
    if (!found) continue;
    ++numbers;
    if (!column.in) column.in = found->in;
    column.has_fractions |= contains(cell, commas == comma::decimal ? "," : ".");
  }
  // Under a unit, digits that cannot be read are a fault, and no axis.
  if (numbers == 0 && parsed.in && std::ranges::any_of(cells, [](view cell) { return is_digit(cell[0]); })) {
    column.in = parsed.in;
    numbers = cells.size();
  }
  column.is_numeric = numbers > 0 && (column.in || 2 * numbers >= cells.size());
  return column;
}

bool shows_speed(const table_column& column) {
  if (!column.is_numeric || !column.in) return false;
  if (column.in->of == dimension::percentage) return names_a_share(column.header);
  // "New/Old" may divide times or rates.
  const bool is_ambiguous =
      contains(column.header, "/") ||
      has_word(column.header, {"ratio", "relative", "rel", "overhead", "slower", "time", "normalized", "normalised",
                               "regression", "cost", "latency", "runtime"});
  return !column.in->is_relative() || column.usual.has_value() || !is_ambiguous;
}

}  // namespace lockstep::detail
