// Running other programs, never through a shell. A program that cannot be started is a std::system_error.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace lockstep::detail {

std::filesystem::path this_program();

// Runs a program on our own standard streams, and returns its exit status. Throws std::runtime_error if a signal ends
// it.
int run_process(std::vector<std::string> command);

struct tool_output {
  bool succeeded = false;
  std::string out;
  std::string errors;
};

// Runs a tool such as nvcc or git with no input, and captures what it prints. Several threads may call this at once.
// A `folder` is where it runs, and an `environment` of NAME=VALUE replaces ours.
tool_output run_tool(std::vector<std::string> command, const std::filesystem::path& folder = {},
                     std::vector<std::string> environment = {});

// From now on, SIGINT and SIGTERM do not end this process. They make was_interrupted() true, and send SIGTERM to the
// child of run_process. A second signal kills that child.
void catch_interruptions();
bool was_interrupted();

}  // namespace lockstep::detail
