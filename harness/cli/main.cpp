// An object file of its own, so that a program may link the harness and still have its own main().
#include "cli/program.hpp"

int main(int count, char** words) { return lockstep::detail::run_program(count, words); }
