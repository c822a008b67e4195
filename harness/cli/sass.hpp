// lockstep sass.
#pragma once

#include <string>
#include <vector>

#include "sass/render.hpp"

namespace lockstep::detail {

struct sass_arguments {
  std::string ref, cmp;
  std::vector<std::string> architectures;
  std::string filter;
  std::string format = "markdown";
  sass::render_options shown;
};

int run_sass(const sass_arguments& arguments);

}  // namespace lockstep::detail
