// How a source uses a macro, to tell whether varying it could make a difference.
#pragma once

#include <string_view>

namespace lockstep::detail {

struct macro_uses {
  int of_value = 0;
  int tests = 0;  // of whether it is defined, as by the #ifndef around a default
  int definitions = 0;
};

// Adds those in the source. Comments and strings do not count.
void count_uses(std::string_view macro, std::string_view source, macro_uses& uses);

}  // namespace lockstep::detail
