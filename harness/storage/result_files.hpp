// Result files on disk. Every error is a std::runtime_error that names the file and the cause.
#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>
#include <vector>

#include "model/result.hpp"

namespace lockstep::detail {

// check() says why the file's work cannot go on here by throwing std::invalid_argument.
void require_resumable(const std::filesystem::path& path, auto check) {
  try {
    check();
  } catch (const std::invalid_argument& error) {
    throw std::runtime_error(path.string() + ": cannot be resumed, because " + error.what());
  }
}

std::filesystem::path result_path(const std::filesystem::path& folder, const std::string& study);

void write_result(const std::filesystem::path& path, const result& contents);
result read_result(const std::filesystem::path& path);

// A file stands for itself, and a folder for the result files in it and below it, in order of name.
std::vector<std::filesystem::path> find_results(const std::vector<std::filesystem::path>& places);

}  // namespace lockstep::detail
