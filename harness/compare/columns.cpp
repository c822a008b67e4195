#include "compare/columns.hpp"

#include <algorithm>
#include <set>

#include "compare/names.hpp"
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
    if (is_one_of(lower(*piece),
                  {"time",   "times",   "runtime",    "latency", "duration",    "elapsed", "bandwidth", "bw",
                   "bwutil", "util",    "throughput", "perf",    "performance", "mean",    "avg",       "average",
                   "median", "speedup", "speed-up",   "of",      "peak",        "geomean"})) {
      variant.erase(piece->data() - name.data(), piece->size());
    }
  }
  return std::string(trimmed(
      replaced(variant, {{"(\u2191)", ""}, {"(\u2193)", ""}, {"\u2191", ""}, {"\u2193", ""}, {"()", ""}}), " _,:"));
}

// "0.5x" may divide times or rates, as under "New/Old" or "Run time relative to CUB".
bool leaves_direction_open(const text_table& table, const std::string& header, const std::vector<view>& cells) {
  const auto suggests_times = [](const std::string& text) {
    return has_word(text, {"ratio", "relative", "rel", "overhead", "slower", "time", "times", "normalized",
                           "normalised", "regression", "cost", "latency", "runtime", "lower", "slowdown"});
  };
  if (names_a_speed_up(header) || has_word(header, {"slowdown"})) return false;
  if (contains(header, "/") || suggests_times(header)) return true;
  const std::string& caption = table.context.caption;
  const auto is_worded = [](view cell) { return has_word(cell, {"faster", "slower"}); };
  return suggests_times(caption) && !names_a_speed_up(caption) && !has_word(caption, {"higher"}) &&
         !std::ranges::all_of(cells, is_worded);
}

}  // namespace

std::string variant_in_header(const std::string& header) { return variant_in(split_header(header).name); }

std::optional<axis_value> size_in_header(const std::string& header) {
  const axis_values parts = parts_of_shape({"", header});
  const auto is_a_size = [](const axis_value& part) { return is_digits(loose_value(part.text)); };
  if (parts.size() > 1 && std::ranges::all_of(parts, is_a_size)) return axis_value{"", header};
  const std::size_t sign = header.find('=');
  const axis_value size = sign == nowhere ? axis_value{"", header}
                                          : axis_value{std::string(trimmed(view(header).substr(0, sign))),
                                                       std::string(trimmed(view(header).substr(sign + 1)))};
  return is_a_size(size) ? std::optional(size) : std::nullopt;
}

bool names_a_speed_up(const std::string& header) {
  const std::string letters = replaced(lower(header), {{" ", ""}, {"-", ""}, {"_", ""}});
  return contains(letters, "speedup") || contains(letters, "faster");
}

bool names_a_statistic(const std::string& header) {
  return has_word(header,
                  {"min", "max", "std",  "stddev",     "stdev", "sd",     "error", "err",         "noise", "iqr", "p90",
                   "p95", "p99", "diff", "difference", "delta", "change", "saved", "improvement", "δ",     "Δ"});
}

bool names_a_summary(view name) {
  return is_one_of(join(words_of(name), ""),
                   {"geomean", "geometricmean", "mean", "average", "avg", "total", "overall"});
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
  if (numbers == 0 && parsed.in &&
      std::ranges::any_of(cells, [](view cell) { return is_digit(cell[0]) || cell[0] == '<' || cell[0] == '>'; })) {
    column.in = parsed.in;
    numbers = cells.size();
  }
  column.is_numeric = numbers > 0 && (column.in || 2 * numbers >= cells.size());
  column.is_unclear_ratio = column.in && column.in->is_relative() && leaves_direction_open(table, header, cells);
  return column;
}

bool looks_measured(const text_table& table, const table_column& column) {
  if (has_word(column.header,
               {"size", "len",       "length",   "count", "num",      "number", "batch",    "dim",   "tokens",
                "rows", "cols",      "columns",  "nnz",   "nonzeros", "nodes",  "vertices", "edges", "bytes",
                "regs", "registers", "segments", "bins",  "threads",  "blocks", "vocab"})) {
    return false;
  }
  const std::vector<view> cells = cells_of(table, column.place);
  const auto is_round = [](view cell) {
    const std::uint64_t value = to_number(replaced(cell, {{",", ""}})).value_or(0);
    return value <= 16 || value % 8 == 0 || value % 10 == 0;
  };
  return 2 * std::set(cells.begin(), cells.end()).size() > cells.size() && !std::ranges::all_of(cells, is_round);
}

bool shows_speed(const table_column& column) {
  if (!column.is_numeric || !column.in) return false;
  if (column.in->of == dimension::percentage) return names_a_share(column.header);
  return !column.is_unclear_ratio;
}

}  // namespace lockstep::detail
