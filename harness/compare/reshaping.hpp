// Rearranges a table as people lay it out, so that each column holds one axis or one kind of figure.
#pragma once

#include "compare/text_tables.hpp"

namespace lockstep::detail {

// Afterwards it has no `groups`. An axis that the table does not name gets a column with an empty header.
void reshape(text_table& table);

}  // namespace lockstep::detail
