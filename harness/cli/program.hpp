#pragma once

namespace lockstep::detail {

// Parses the command line, runs the command, prints any error, and returns the exit status.
int run_program(int count, char** words);

}  // namespace lockstep::detail
