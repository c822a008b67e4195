// What a line's cells look like, by which a header, a row and prose are told apart.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "compare/cells.hpp"
#include "compare/quantities.hpp"

namespace lockstep::detail {

using row_cells = std::vector<std::string>;

// With either meaning of a comma.
std::optional<printed_figure> any_figure(const std::string& cell);

bool has_number(const row_cells& row);
bool has_verdict(const row_cells& row);
std::ptrdiff_t count_measuring(const row_cells& row, dimension wanted);
std::ptrdiff_t count_filled(const row_cells& row);

// Whether a line looks so much like a row of a comparison that skipping it as prose would lose data. A line split at
// spaces must also end in a verdict.
bool looks_like_a_comparison(const row_cells& row, separator by);

// No figure, no verdict and no mark for a missing one.
bool is_all_names(const row_cells& row);

// Whether it has as many cells as the model, and numbers where that has them.
bool is_like(const row_cells& row, const row_cells& model);

// Whether the first is a line of merged cells, such as ",F16,,F32,", above a header such as "N,old,new,old,new".
bool heads_groups(const row_cells& above, const row_cells& header);

// A whole number in any spelling, such as 2^20 or 1M.
bool is_size(const std::string& cell);

// Such as "Kernel, 1024, 4096", with that many names before the sizes.
bool names_sizes(const row_cells& row, std::ptrdiff_t names = 1);

}  // namespace lockstep::detail
