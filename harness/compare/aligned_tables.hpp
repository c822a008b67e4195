// Aligned columns that only their positions tell apart, as in pandas' pivot tables: the header may have several lines,
// and any cell may be blank.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "compare/text_tables.hpp"

namespace lockstep::detail {

// The table that starts with the first line, whose number is `line`, if its header has that many lines.
std::optional<text_table> read_by_position(std::span<const std::string_view> lines, std::size_t line,
                                           std::size_t header_lines);

}  // namespace lockstep::detail
