// Logs without a header, in which each line names its own cells: "block 32 | time 0.15 ms" or "N=1024, time: 0.15 ms".
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "compare/text_tables.hpp"

namespace lockstep::detail {

// The lines from the first, whose number is `line`, that have its labels. There must be two, with a time or a rate.
std::optional<text_table> read_labelled_lines(std::span<const std::string_view> lines, std::size_t line);

}  // namespace lockstep::detail
