// What one column of a table holds, as far as its own header and cells show.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compare/quantities.hpp"
#include "compare/text_tables.hpp"
#include "report/listing.hpp"

namespace lockstep::detail {

struct table_column {
  std::size_t place = 0;
  std::string header;
  std::string variant;        // the header without the unit and the words for the quantity
  std::optional<unit> usual;  // for the cells that state none
  std::optional<unit> in;     // of its figures, if that is known
  bool is_numeric = false;
  bool has_fractions = false;
  bool holds_changes = false;     // percentages that stand for ratios: +41% for 1.41
  bool is_unclear_ratio = false;  // nothing says whether more is faster or slower
};

table_column describe_column(const text_table& table, std::size_t place);

// Without the unit and the words for the quantity.
std::string variant_in_header(const std::string& header);

// Of a header such as "N=1024". The axis of "1024" or of "M=8, N=1024" has no name.
std::optional<axis_value> size_in_header(const std::string& header);

// Without the missing ones.
std::vector<std::string_view> cells_of(const text_table& table, std::size_t place);

// Whether the column's figures measure speed, and it is clear whether more is faster or slower.
bool shows_speed(const table_column& column);

// Whether its whole numbers look measured and not chosen: the header names no size, they differ, and some is not round.
bool looks_measured(const text_table& table, const table_column& column);

bool names_a_speed_up(const std::string& header);

// Whether the header names a statistic of other figures: their spread, their extremes or their difference.
bool names_a_statistic(const std::string& header);

// Such as "Geomean" or "Avg."
bool names_a_summary(std::string_view name);

// The headers in quotes, for a message.
std::string quoted_list(const std::vector<const table_column*>& columns);

}  // namespace lockstep::detail
