// Running a tool such as nvcc, cuobjdump or git, and keeping what it prints. Every error is a std::runtime_error.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace lockstep::detail {

// Removed with all that it holds.
class temporary_folder {
 public:
  temporary_folder();
  temporary_folder(const temporary_folder&) = delete;
  temporary_folder& operator=(const temporary_folder&) = delete;
  ~temporary_folder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

struct tool_output {
  bool succeeded = false;
  std::string out;
  std::string errors;
};

// With no shell and no input. A `folder` is where it runs, and an `environment` of NAME=VALUE replaces ours.
tool_output run_tool(std::vector<std::string> command, const std::filesystem::path& folder = {},
                     std::vector<std::string> environment = {});

// Of any size, and also of a pipe.
std::string contents_of(const std::filesystem::path& file);

}  // namespace lockstep::detail
