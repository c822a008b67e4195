// lockstep ab.
#pragma once

#include <string>
#include <vector>

#include "cli/commands.hpp"
#include "sass/render.hpp"

namespace lockstep::detail {

struct ab_arguments {
  std::string file, ref, cmp;
  std::vector<std::string> flags;
  std::vector<std::string> architectures;
  bool sass_only = false;
  sass::render_options shown;
  study_arguments timing{.out = ""};  // its `sides` is set in the process that inspects them
};

int run_ab(const ab_arguments& arguments);

}  // namespace lockstep::detail
