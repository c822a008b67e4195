// Passing paths to nvcc. It builds shell commands from its arguments, and does not quote them fully. A path that the
// shell would change is a std::runtime_error that names it.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace lockstep::detail {

// Returns the path unchanged, or throws if it is not safe.
std::string plain_path(const std::filesystem::path& path);

// The absolute path of a source file.
std::string source_path(const std::filesystem::path& path);

struct path_option {
  std::string option;  // -I, -isystem, -include or -L
  std::filesystem::path path;

  bool operator==(const path_option&) const = default;
};

// nvcc's flags for them, in their order.
std::vector<std::string> flags_for(const std::vector<path_option>& options);

}  // namespace lockstep::detail
