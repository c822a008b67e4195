// lockstep reproduce.
#pragma once

#include <string>
#include <vector>

#include "cli/commands.hpp"

namespace lockstep::detail {

struct reproduce_arguments {
  std::string table, file, ref, cmp;
  std::vector<std::string> flags;
  column_arguments columns;
  matching_arguments names;
  bool absolute = false;
  bool list = false;
  study_arguments timing{.out = ""};
};

int run_reproduce(const reproduce_arguments& arguments);

}  // namespace lockstep::detail
