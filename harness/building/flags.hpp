// The nvcc flags that a user gives to `lockstep ab`, `reproduce` or `tune`. Every error is a std::runtime_error.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "building/paths.hpp"

namespace lockstep::detail {

// Splits at spaces, except within quotes.
std::vector<std::string> split_flags(std::string_view text);

bool is_source(const std::filesystem::path& file);
bool is_source_or_header(const std::filesystem::path& file);

struct nvcc_flags {
  std::vector<std::filesystem::path> sources;
  std::vector<std::filesystem::path> prebuilt;  // objects, libraries and device code
  std::vector<path_option> paths;
  std::vector<std::filesystem::path> option_files;  // which are among `others` too
  std::vector<std::string> others;
  bool names_architecture = false;
  bool keeps_intermediates = false;
};

// Sorts the flags by kind. Refuses one that nvcc's shell would run or expand.
nvcc_flags parse_flags(const std::vector<std::string>& words);

}  // namespace lockstep::detail
