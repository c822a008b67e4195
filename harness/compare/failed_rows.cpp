#include "compare/failed_rows.hpp"

#include <fmt/core.h>

#include "compare/words.hpp"

namespace lockstep::detail {
namespace {

bool tells_of_failure(view cell) {
  return has_word(cell, {"fail", "fails", "failed", "failure", "wrong", "incorrect", "mismatch", "invalid", "crash",
                         "crashed", "timeout"});
}

bool is_negative(view cell) {
  const auto has_mark = [&](view mark) { return contains(cell, mark); };
  return std::ranges::any_of(std::initializer_list<view>{"\u274C", "\u2716", "\u2717", "\u2718"}, has_mark) ||
         is_one_of(lower(cell), {"no", "n", "false", "error"});
}

bool marks_failure(view header, view cell, bool follows_figure) {
  if (has_word(header, {"status", "verdict", "result", "outcome", "disposition"}))
    return tells_of_failure(cell) || is_negative(cell) || has_word(cell, {"error", "err", "oom", "aborted"});
  // Before the figures, "no" under "Bounds check" is a setting.
  if (has_word(header, {"check", "valid", "validation", "verify", "verification", "match", "matches", "accuracy"}))
    return tells_of_failure(cell) || (follows_figure && is_negative(cell));
  if (has_word(header, {"correct", "correctness", "verified", "pass", "passed", "ok"}))
    return tells_of_failure(cell) || is_negative(cell);
  return has_word(header, {"note", "notes", "comment", "comments", "remark", "remarks"}) && tells_of_failure(cell);
}

}  // namespace

std::string failure_in(const text_table& table, const text_row& row, std::size_t figure) {
  for (std::size_t place = 0; place < row.cells.size(); ++place) {
    const std::string& header = table.header.cells[place];
    const std::string& cell = row.cells[place];
    if (place == figure ? tells_of_failure(cell) : marks_failure(header, cell, place > figure))
      return fmt::format(R"(line {} says "{}" under "{}")", row.line, cell, header);
  }
  return "";
}

}  // namespace lockstep::detail
