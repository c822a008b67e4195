// What `lockstep ab` prints, laid out as a comment for a pull request.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "ab/inspection.hpp"
#include "ab/sides.hpp"
#include "model/result.hpp"
#include "sass/render.hpp"

namespace lockstep::detail::ab {

struct observations {
  std::string file;
  std::array<side, 2> sides;
  std::vector<std::string> notes;
  std::array<sass::binary, 2> code;  // without kernels when a side has none
  ab::inspections inspections;
  std::vector<result> timings;  // empty when nothing was timed
};

// The format is markdown, json, csv or latex.
std::string comment_on(const observations& found, const std::string& format, const sass::render_options& shown);

}  // namespace lockstep::detail::ab
