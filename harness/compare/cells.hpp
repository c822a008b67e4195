// One line of text as cells.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace lockstep::detail {

// In the order in which they are tried on a header.
enum class separator { console, bar, tab, semicolon, comma, spaces };

// Splits a line into cells, or returns none if the line does not have that form. `columns` is the header's number of
// cells, or 0 when splitting a header. It resolves ambiguities, such as whether a single space separates two cells.
std::vector<std::string> split_cells(std::string_view line, separator by, std::size_t columns = 0);

// Whether the line starts with a bar, perhaps after the mark by which a fenced diff colours it.
bool starts_with_bar(std::string_view line);

// Whether a cell of CSV opens a quotation that the line does not close.
bool ends_in_quotation(std::string_view line, separator by);

// An empty line or row, a rule, or dots for rows left out.
bool is_filler(std::string_view line);

// Without the spaces around it, and without Markdown's marks for bold and for code. Everything else is the user's text:
// __half__ is a name, and \d a pattern.
std::string cell_text(std::string_view text);

}  // namespace lockstep::detail
