// Finds where a table says that a row's run failed, or that its output was wrong.
#pragma once

#include <string>

#include "compare/text_tables.hpp"

namespace lockstep::detail {

// A clause that quotes the cell which says so, or empty. That is a status, a check, a remark, or the figure's own cell,
// whose place is `figure`. The row must be whole.
std::string failure_in(const text_table& table, const text_row& row, std::size_t figure);

}  // namespace lockstep::detail
