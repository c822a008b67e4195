// How far apart two kernels are. docs/sass.md defines the grades.
#pragma once

#include <lockstep/harness/sass.hpp>

#include <array>
#include <string>

#include "sass/kernel.hpp"

namespace lockstep::detail::sass {

using harness::sass::grade;
using harness::sass::grade_names;
using harness::sass::name_of;

struct grading {
  grade given = grade::identical;
  std::string reason;                      // for `changed`: the first difference, or what could not be shown
  const instruction* failed_at = nullptr;  // the instruction of ref that the reason names
};

grading grade_pair(const kernel& ref, const kernel& cmp);

// The names of the constants, variables and strings that both use and whose contents differ.
std::vector<std::string> changed_data(const kernel& ref, const kernel& cmp);

}  // namespace lockstep::detail::sass
