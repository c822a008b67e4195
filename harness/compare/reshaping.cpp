#include "compare/reshaping.hpp"

#include <algorithm>
#include <set>
#include <span>
#include <utility>

#include "compare/columns.hpp"
#include "compare/row_shapes.hpp"
#include "compare/words.hpp"
#include "support/strings.hpp"

namespace lockstep::detail {
namespace {

bool has_whole_rows(const text_table& table) {
  return std::ranges::all_of(table.rows,
                             [&](const text_row& row) { return row.cells.size() == table.header.cells.size(); });
}

// pandas numbers the rows from 0, in a column without a name, and leaves out the middle of a long table. People count
// from 1, under "#".
void remove_row_numbers(text_table& table) {
  if (table.header.cells.size() < 2 || !is_one_of(table.header.cells[0], {"", "#"})) return;
  const std::size_t first = table.header.cells[0].empty() ? 0 : 1;
  for (std::size_t i = 0; i < table.rows.size(); ++i) {
    const row_cells& cells = table.rows[i].cells;
    if (cells.empty() || !is_digits(cells[0]) || (i < 2 && cells[0] != std::to_string(first + i))) return;
    const bool follows_gap = i > 0 && table.rows[i].line > table.rows[i - 1].line + 1;
    if (i > 0 && !follows_gap && parse_number(cells[0]) != parse_number(table.rows[i - 1].cells[0]).value_or(0) + 1)
      return;
  }
  table.header.cells.erase(table.header.cells.begin());
  for (text_row& row : table.rows) row.cells.erase(row.cells.begin());
}

// A spreadsheet parts "4.5 ms" into two columns, the second without a name.
void join_units(text_table& table) {
  if (!has_whole_rows(table)) return;
  row_cells& header = table.header.cells;
  const auto is_unit = [](view cell) { return cell.size() > 1 && unit_named(cell); };
  for (std::size_t place = header.size(); place-- > 1;) {
    const std::vector<view> cells = cells_of(table, place);
    if (!header[place].empty() || cells.empty() || !std::ranges::all_of(cells, is_unit)) continue;
    for (text_row& row : table.rows) {
      if (any_figure(row.cells[place - 1])) row.cells[place - 1] += " " + std::exchange(row.cells[place], "");
    }
  }
}

// Neighbouring groups of columns that have the same headers.
struct repeated_groups {
  std::size_t first = 0;
  std::size_t width = 0;
  std::vector<std::string> names;
  std::string quantity;  // what they all say besides their names, such as "Time (ms)"
};

repeated_groups find_repeated_groups(const text_table& table) {
  const std::span groups(table.groups);
  const std::span header(table.header.cells);
  const auto is_merged = [](const std::string& one, const std::string& next) { return !one.empty() && one == next; };
  repeated_groups found{static_cast<std::size_t>(std::ranges::adjacent_find(groups, is_merged) - groups.begin())};
  const auto width_at = [&](std::size_t place) {
    std::size_t end = place;
    while (end < groups.size() && groups[end] == groups[place]) ++end;
    return end - place;
  };
  found.width = width_at(found.first);
  for (std::size_t at = found.first; at < groups.size() && width_at(at) == found.width; at += found.width) {
    const std::string name = variant_in_header(groups[at]);
    if (name.empty() || !std::ranges::equal(header.subspan(at, found.width), header.subspan(found.first, found.width)))
      break;
    const std::string quantity = contains(groups[at], name) ? replaced(groups[at], {{name, ""}}) : groups[at];
    if (at > found.first && quantity != found.quantity) break;
    found.quantity = quantity;
    found.names.push_back(name);
  }
  return found;
}

// Under "F16" and "F32", each over "old" and "new", a row holds two measurements, and becomes two rows. One group over
// sizes names their axis. Any other group becomes part of its columns' headers, as with "old" and "new", each over "ms"
// and "GB/s".
void merge_groups(text_table& table) {
  if (table.groups.empty()) return;
  // One cell above all columns is a title.
  if (std::ranges::count(table.groups, table.groups[0]) == std::ssize(table.groups)) {
    table.context.heading = trimmed(table.context.heading + " " + table.groups[0]);
    return table.groups.clear();
  }
  const repeated_groups repeated = find_repeated_groups(table);
  row_cells& header = table.header.cells;
  const auto first = static_cast<std::ptrdiff_t>(repeated.first), width = static_cast<std::ptrdiff_t>(repeated.width);
  const std::ptrdiff_t end = first + width * std::ssize(repeated.names);
  const auto names_a_variant = [](const std::string& one) {
    return !variant_in_header(one).empty() && !names_a_statistic(one);
  };
  const bool splits_rows = repeated.names.size() > 1 && has_whole_rows(table) &&
                           std::all_of(header.begin() + first, header.begin() + end, names_a_variant);
  if (splits_rows) std::fill(table.groups.begin() + first, table.groups.begin() + end, repeated.quantity);
  const bool names_an_axis =
      repeated.names.size() == 1 && trimmed(repeated.quantity).empty() && is_size(header[repeated.first]);
  for (std::ptrdiff_t i = 0; i < std::ssize(header); ++i) {
    std::string& own = header.begin()[i];
    if (!names_an_axis || i < first || i >= end) {
      own = trimmed(table.groups.begin()[i] + " " + own);
    } else if (is_size(own)) {
      own = repeated.names[0] + "=" + own;
    }
  }
  table.groups.clear();
  if (!splits_rows) return;

  const auto with_one_group = [&](const row_cells& cells, std::ptrdiff_t start, const std::string& name) {
    row_cells kept(cells.begin(), cells.begin() + first);
    kept.push_back(name);
    kept.insert(kept.end(), cells.begin() + start, cells.begin() + start + width);
    kept.insert(kept.end(), cells.begin() + end, cells.end());
    return kept;
  };
  header = with_one_group(header, first, "");
  std::vector<text_row> rows;
  for (const text_row& row : table.rows) {
    std::ptrdiff_t start = first;
    for (const std::string& name : repeated.names) {
      rows.push_back({row.line, with_one_group(row.cells, start, name)});
      start += width;
    }
  }
  table.rows = std::move(rows);
}

// Where the sizes run across, a line's name may say what it measures: "old (ms)", "new (ms)", "Speed-up".
void transpose_quantities(text_table& table) {
  const row_cells header = table.header.cells;
  const auto names_a_quantity = [](const text_row& row) {
    return split_header(row.cells[0]).in || names_a_speed_up(row.cells[0]);
  };
  const auto heads_a_size = [](const std::string& cell) { return size_in_header(cell).has_value(); };
  if (header.size() < 2 || !std::all_of(header.begin() + 1, header.end(), heads_a_size) || !has_whole_rows(table) ||
      std::ranges::none_of(table.rows, names_a_quantity)) {
    return;
  }
  if (unit_stated_in(header[0])) table.context.caption = header[0];
  table.header.cells = {size_in_header(header[1])->name};
  for (const text_row& row : table.rows) table.header.cells.push_back(row.cells[0]);
  std::vector<text_row> rows;
  for (std::size_t place = 1; place < header.size(); ++place) {
    rows.push_back({table.header.line, {size_in_header(header[place])->text}});
    for (const text_row& row : table.rows) rows.back().cells.push_back(row.cells[place]);
  }
  table.rows = std::move(rows);
}

// The two figures of "40.0 -> 20.0 us", each with the unit.
std::optional<std::pair<std::string, std::string>> split_at_arrow(const std::string& cell, bool header_has_unit) {
  const std::string plain = replaced(cell, {{"\u2192", "->"}, {"=>", "->"}});
  const std::size_t arrow = plain.find("->");
  if (arrow == nowhere) return std::nullopt;
  std::string before(trimmed(view(plain).substr(0, arrow)));
  const std::string after(trimmed(view(plain).substr(arrow + 2)));
  const std::optional<printed_figure> first = any_figure(before), second = any_figure(after);
  if (!first || !second || !(second->in || header_has_unit)) return std::nullopt;
  if (!first->in && second->in) before += after.substr(after.find_last_of("0123456789", after.find_first_of("([")) + 1);
  return std::pair{before, after};
}

void split_arrows(text_table& table) {
  if (!has_whole_rows(table)) return;
  row_cells& header = table.header.cells;
  for (std::size_t place = header.size(); place-- > 0;) {
    const bool has_unit = split_header(header[place]).in.has_value();
    const std::vector<view> cells = cells_of(table, place);
    const auto has_arrow = [&](view cell) { return split_at_arrow(std::string(cell), has_unit).has_value(); };
    if (cells.empty() || !std::ranges::all_of(cells, has_arrow)) continue;
    const auto replace = [&](row_cells& row, const std::pair<std::string, std::string>& both) {
      row[place] = both.second;
      row.insert(row.begin() + static_cast<std::ptrdiff_t>(place), both.first);
    };
    replace(header, {"Before " + header[place], "After " + header[place]});
    for (text_row& row : table.rows) {
      replace(row.cells, split_at_arrow(row.cells[place], has_unit).value_or(std::pair<std::string, std::string>()));
    }
  }
}

}  // namespace

void reshape(text_table& table) {
  merge_groups(table);
  remove_row_numbers(table);
  join_units(table);
  transpose_quantities(table);
  split_arrows(table);
}

}  // namespace lockstep::detail
