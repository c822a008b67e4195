// From the disassembler's records to those of <lockstep/harness/sass.hpp>.
#pragma once

#include <lockstep/harness/sass.hpp>

#include "sass/kernel.hpp"

namespace lockstep::detail::sass {

harness::sass::binary for_studies(binary read);

}  // namespace lockstep::detail::sass
