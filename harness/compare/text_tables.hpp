// Finds the tables in a text, as rows of cells. What the cells mean is for others to say.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "compare/table_context.hpp"

namespace lockstep::detail {

struct text_row {
  std::size_t line = 0;
  std::vector<std::string> cells;
};

struct text_table {
  table_context context;
  text_row header;
  std::vector<text_row> rows;       // not always with as many cells as the header
  std::vector<std::string> groups;  // empty, or for each column what a line above the header says, often of several
  bool has_semicolons = false;

  [[nodiscard]] text_table without_rows() const { return {context, header, {}, groups, has_semicolons}; }
};

// Markdown, CSV, tabs, columns aligned by spaces, LaTeX's tabular, HTML and Google Benchmark's console output.
// Throws std::invalid_argument, naming the line, for a row of a comparison that belongs to no table.
std::vector<text_table> find_tables(std::string_view bytes);

// Throws std::invalid_argument: "line 4: " and the cause.
[[noreturn]] void refuse_line(std::size_t line, std::string_view cause);

// Throws unless the row has one cell for each column.
void require_whole(const text_table& table, const text_row& row);

}  // namespace lockstep::detail
