// The rows of a benchmark that a published table asks for.
#pragma once

#include <string>
#include <vector>

#include "compare/measured.hpp"
#include "compare/published.hpp"

namespace lockstep::detail {

// Removes the rows that have another value than --where gives, with a note. Throws std::runtime_error if none is left.
void keep_chosen_rows(published_tables& published, const matching& names);

struct wanted_rows {
  std::vector<measured_row> rows;  // in the table's order, without times
  std::vector<std::string> notes;
};

// `listed` has the benchmarks' own rows. On an axis of numbers, the table may also ask for any other number.
// Throws std::runtime_error where a published row could be several.
wanted_rows rows_wanted_by(const published_tables& published, const measured_set& listed, const matching& names);

}  // namespace lockstep::detail
