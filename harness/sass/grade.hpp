// How far apart two kernels are. docs/sass.md defines the grades.
#pragma once

#include <array>
#include <string>

#include "sass/kernel.hpp"

namespace lockstep::detail::sass {

enum class grade { identical, scheduling, renamed, reordered, changed, added, removed };
inline constexpr std::array grade_names{"identical", "scheduling", "renamed", "reordered",
                                        "changed",   "added",      "removed"};

inline const char* name_of(grade given) { return grade_names.at(static_cast<std::size_t>(given)); }

struct grading {
  grade given = grade::identical;
  std::string reason;                      // for `changed`: the first difference, or what could not be shown
  const instruction* failed_at = nullptr;  // the instruction of ref that the reason names
};

grading grade_pair(const kernel& ref, const kernel& cmp);

// The names of the constants, variables and strings that both use and whose contents differ.
std::vector<std::string> changed_data(const kernel& ref, const kernel& cmp);

}  // namespace lockstep::detail::sass
