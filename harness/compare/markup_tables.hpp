// Tables whose rows and cells are marked up, and do not follow the lines: LaTeX's tabular and HTML's table.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "compare/text_tables.hpp"

namespace lockstep::detail {

struct markup_table {
  std::vector<text_row> rows;       // the first is the header's last line
  std::vector<std::string> groups;  // the header's other lines, joined
  std::size_t length = 0;           // of the text that it takes
};

// Whether a table begins in this line.
bool opens_markup_table(std::string_view line);

// `text` starts with such a line, which has the number `line`. Throws std::invalid_argument if the table has no end.
markup_table read_markup_table(std::string_view text, std::size_t line);

// The text of the first \caption, or nothing.
std::string latex_caption(std::string_view text);

}  // namespace lockstep::detail
