#include "building/cache.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>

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
std::string digest_of_files(const std::vector<fs::path>& folders, std::initializer_list<std::string_view> extensions) {
  std::map<std::string, std::string> by_name;
  for (const fs::path& folder : folders) {
    for (const fs::directory_entry& file : fs::recursive_directory_iterator(folder)) {
      if (is_one_of(file.path().extension().string(), extensions) && file.is_regular_file())
        by_name[file.path().lexically_relative(folder)] = read_file(file);
    }
  }
  std::string all;
  for (const auto& [name, text] : by_name) all += name + text;
  return hex_digest(all);
}

std::string headers_digest() {
  std::vector<fs::path> folders = lockstep_headers();
  for (fs::path& folder : folders) folder /= "lockstep";
  return digest_of_files(folders, {".cuh"});
}

// A folder such as CCCL's has thousands of headers, so it is read once in each process.
std::string digest_of_include_folder(const fs::path& folder) {
  static std::mutex mutex;
  static std::map<fs::path, std::string> known;
  const std::scoped_lock lock(mutex);
  if (!known.contains(folder)) {
    if (!fs::is_directory(folder))
      throw std::runtime_error(fmt::format("there is no include folder {}", folder.string()));
    known[folder] = digest_of_files({folder}, {".h", ".hh", ".hpp", ".hxx", ".cuh", ".inl", ".inc"});
  }
  return known[folder];
}

void require_sensible(const cuda_source& source) {
  const auto fits_a_file_name = [](char c) { return is_word_character(c) || c == '-' || c == '.'; };
  if (source.name.empty() || !std::ranges::all_of(source.name, fits_a_file_name)) {
    throw std::runtime_error(
        fmt::format("a source's name is made of letters, digits, '.', '-' and '_', unlike \"{}\"", source.name));
  }
  if (!source.architecture.starts_with("sm_") || !std::ranges::all_of(source.architecture, is_word_character)) {
    throw std::runtime_error(
        fmt::format("{} needs an architecture such as sm_90, not \"{}\"", source.name, source.architecture));
  }
}

compiled compile_into_cache(const cuda_source& source, const std::function<bool()>& must_stop) {
  const temporary_folder work;
  const fs::path place = path_in_cache(source);
  const compilation job{.source = work.path() / "source.cu",
                        .output = work.path() / place.filename(),
                        .makes = source.has_host_code ? product::shared_library : product::cubin,
                        .architectures = {source.architecture},
                        .flags = source.flags,
                        .paths = include_options(source)};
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

fs::path path_in_cache(const cuda_source& source) {
  require_sensible(source);
  std::vector<std::string> recipe = source.flags;
  for (const fs::path& folder : source.include_folders) recipe.push_back(digest_of_include_folder(folder));
  recipe.insert(recipe.end(), {source.text, source.architecture});
  for (const auto& [what, which] : cache_provenance()) recipe.push_back(which);
  // nvcc adds these to its command line.
  for (const char* variable : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"}) {
    if (const char* more = std::getenv(variable)) recipe.emplace_back(more);
  }
  return cache_folder() /
         fmt::format("{}-{}.{}", source.name, hex_digest(join(recipe, "\n")), source.has_host_code ? "so" : "cubin");
}

std::vector<compiled> fill_cache(const std::vector<cuda_source>& sources, const std::function<bool()>& must_stop) {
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

std::vector<fs::path> compile_cached(const std::vector<cuda_source>& sources, const std::function<bool()>& must_stop) {
  const std::vector<compiled> built = fill_cache(sources, must_stop);
  std::vector<fs::path> paths;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    if (!built[i].succeeded)
      throw std::runtime_error(fmt::format("{} does not compile: {}", sources[i].name, built[i].messages));
    paths.push_back(path_in_cache(sources[i]));
  }
  return paths;
}

std::vector<path_option> include_options(const cuda_source& source) {
  std::vector<path_option> options;
  for (const fs::path& folder : source.include_folders) options.push_back({"-I", fs::absolute(folder)});
  return options;
}

}  // namespace lockstep::detail
