#include "storage/result_files.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "storage/json.hpp"
#include "support/files.hpp"

namespace lockstep::detail {
namespace {

namespace fs = std::filesystem;

constexpr const char* result_suffix = ".result.json";

}  // namespace

fs::path result_path(const fs::path& folder, const std::string& study) { return folder / (study + result_suffix); }

void write_result(const fs::path& path, const result& contents) { write_atomically(path, to_json(contents)); }

result read_result(const fs::path& path) { return parse_file(path, result_from_json); }

std::vector<fs::path> find_results(const std::vector<fs::path>& places) {
  std::vector<fs::path> files;
  for (const fs::path& place : places) {
    if (!fs::is_directory(place)) {
      files.push_back(place);
      continue;
    }
    std::vector<fs::path> found;
    for (const fs::path& path : fs::recursive_directory_iterator(place)) {
      if (path.filename().string().ends_with(result_suffix)) found.push_back(path);
    }
    if (found.empty())
      throw std::runtime_error(fmt::format("{}: it holds no file named *{}", place.string(), result_suffix));
    std::ranges::sort(found);
    files.insert(files.end(), found.begin(), found.end());
  }
  return files;
}

}  // namespace lockstep::detail
