// What `compare`, `table` and `reproduce` share. Each throws std::runtime_error for an option that it cannot read.
#pragma once

#include <string>

#include "cli/commands.hpp"
#include "compare/names.hpp"
#include "compare/published.hpp"

namespace lockstep::detail {

matching matching_of(const matching_arguments& arguments);
table_options table_options_of(const column_arguments& arguments);

// Prints it, and returns the exit status.
int show_listing(const listing& shown, const std::string& format);

}  // namespace lockstep::detail
