// The text that `cuobjdump -sass` prints, with or without -res-usage and -elf.
#pragma once

#include <string_view>
#include <vector>

#include "sass/kernel.hpp"

namespace lockstep::detail::sass {

// Throws std::invalid_argument, naming the line.
std::vector<kernel> parse_listing(std::string_view text);

}  // namespace lockstep::detail::sass
