// Names and source lines, from the program's own debug information.
#pragma once

#include <string>

namespace lockstep::detail::engine {

// Without its return type and parameters.
std::string demangled(const char* symbol);

// One line of text for a return address, and one for each function that it was inlined into.
std::string source_lines(const void* site);

// The same for a call that this host thread is still in, with a line for each call that leads to it.
std::string source_lines_and_callers(const void* site);

}  // namespace lockstep::detail::engine
