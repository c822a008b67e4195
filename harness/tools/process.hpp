// Starting other programs.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace lockstep::detail {

std::filesystem::path this_program();

// Runs a program, with no shell, and returns its exit status. Throws when it cannot start, or a signal ends it.
int run_process(std::vector<std::string> command);

// From now on SIGINT and SIGTERM only set a mark, and go on to the program that is being run. A second one kills that.
void catch_interruptions();
bool was_interrupted();

}  // namespace lockstep::detail
