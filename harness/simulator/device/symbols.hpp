// Names and source lines, from the program's own debug information.
#pragma once

#include <string>

namespace lockstep::detail::engine {

// Without its return type and parameters.
std::string demangled(const char* symbol);

// One line of text for a return address, and one for each function that it was inlined into.
std::string source_lines(const void* site);

// For a call that this host thread is still in, and that may come through templates of cuda_runtime.h which have not
// been inlined. The site that it returns has their caller's line too. It needs the device's lock.
const void* with_callers(const void* site);

// The lines of a call that this host thread is still in, with a line for each call that leads to it.
std::string source_lines_and_callers(const void* site);

}  // namespace lockstep::detail::engine
