// Kernels to test with: real ones, and ones written out by hand.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <lockstep/testing/property.hpp>

#include "sass/grade.hpp"
#include "support/strings.hpp"

namespace lockstep::testing {

namespace sass = detail::sass;
using detail::consume, detail::contains, detail::split, detail::take_until, detail::to_number, detail::trimmed;

// Those of opcodes.cu and of the library, for sm_80, sm_90, sm_100 and sm_120; or those of $LOCKSTEP_SASS_SAMPLE.
const std::vector<sass::kernel>& real_kernels();

// The object of opcodes.cu, or $LOCKSTEP_SASS_SAMPLE.
std::string opcodes_file();

// As cuobjdump would list it.
std::string listing_of(const sass::kernel& function);

// Instructions separated by semicolons, at 0x0, 0x10 and so on, with encodings of zero.
sass::kernel written(std::string_view code, const char* architecture = "sm_90");

// In both directions.
inline void require_grade(const sass::kernel& ref, const sass::kernel& cmp, sass::grade expected,
                          const std::string& what, std::source_location where = std::source_location::current()) {
  for (const sass::grading& found : {sass::grade_pair(ref, cmp), sass::grade_pair(cmp, ref)}) {
    const std::string outcome = ref.name + " for " + ref.architecture + " is " + name_of(found.given);
    require(found.given == expected, outcome + ", not " + name_of(expected) + ": " + found.reason + "\n" + what, where);
  }
}

template <class Items>
const auto& draw_item(const char* name, const Items& items) {
  return items[draw(name, 0, std::ssize(items) - 1)];
}

}  // namespace lockstep::testing
