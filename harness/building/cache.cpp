#include "building/cache.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "support/digest.hpp"
#include "support/files.hpp"
#include "support/parallel.hpp"
#include "support/progress.hpp"
#include "support/strings.hpp"

namespace lockstep::detail {
namespace {

namespace fs = std::filesystem;

fs::path cache_folder() {
  for (const auto& [variable, below] : {std::pair{"XDG_CACHE_HOME", "lockstep"}, {"HOME", ".cache/lockstep"}}) {
    if (const char* folder = std::getenv(variable); folder != nullptr && *folder != '\0')
      return fs::absolute(folder) / below;
  }
  throw std::runtime_error("compiled code needs a place: set XDG_CACHE_HOME or HOME");
}

// It hashes relative names, so installed headers and those in the source tree give the same digest.
std::string headers_digest() {
  std::map<std::string, std::string> by_name;
  for (const fs::path& folder : lockstep_headers()) {
    for (const fs::path& file : fs::recursive_directory_iterator(folder / "lockstep")) {
      if (file.extension() == ".cuh") by_name[file.lexically_relative(folder)] = read_file(file);
    }
  }
  std::string all;
  for (const auto& [name, text] : by_name) all += name + text;
  return hex_digest(all);
}

compiled compile_into_cache(const cached_source& source, const std::function<bool()>& must_stop) {
  const temporary_folder work;
  const fs::path place = path_in_cache(source);
  const compilation job{.source = work.path() / "source.cu",
                        .output = work.path() / place.filename(),
                        .makes = source.makes,
                        .architectures = {source.architecture},
                        .flags = source.flags};
  write_atomically(job.source, source.text);
  compiled built = try_compile({job}, must_stop)[0];
  if (built.succeeded) write_atomically(place, contents_of(job.output));
  return built;
}

}  // namespace

const std::map<std::string, std::string>& cache_provenance() {
  static const std::map<std::string, std::string> found{{"nvcc", nvcc_version()}, {"headers", headers_digest()}};
  return found;
}

fs::path path_in_cache(const cached_source& source) {
  std::vector<std::string> recipe = source.flags;
  recipe.insert(recipe.end(), {source.text, source.architecture});
  for (const auto& [what, which] : cache_provenance()) recipe.push_back(which);
  // nvcc adds these to its command line.
  for (const char* variable : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"}) {
    if (const char* more = std::getenv(variable)) recipe.emplace_back(more);
  }
  return cache_folder() / fmt::format("{}-{}.{}", source.name, hex_digest(join(recipe, "\n")),
                                      source.makes == product::cubin ? "cubin" : "so");
}

std::vector<compiled> fill_cache(const std::vector<cached_source>& sources, const std::function<bool()>& must_stop) {
  std::vector<compiled> results(sources.size(), {.succeeded = true});
  std::vector<std::size_t> lacking;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    if (!fs::exists(path_in_cache(sources[i]))) lacking.push_back(i);
  }
  if (lacking.empty()) return results;

  fs::create_directories(cache_folder());
  progress bar(
      fmt::format("Compiling {} into {}", count_of(lacking.size(), "source", "sources"), cache_folder().string()),
      static_cast<double>(lacking.size()));
  in_parallel(lacking.size(), [&](std::size_t i) {
    results[lacking[i]] = compile_into_cache(sources[lacking[i]], must_stop);
    bar.advance();
  });
  // An interruption also kills nvcc. That must not be reported as a source that does not compile.
  if (!std::ranges::all_of(results, &compiled::succeeded) && must_stop && must_stop()) throw stopped_while_compiling();
  return results;
}

}  // namespace lockstep::detail
