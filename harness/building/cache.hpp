// A cache for the CUDA sources that the program generates. Outputs stay in $XDG_CACHE_HOME/lockstep, named by a digest
// of the source, the flags, the compiler and the headers. Every error is a std::runtime_error.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "building/compiler.hpp"

namespace lockstep::detail {

using harness::cuda_source;

// nvcc's version and a digest of the library's headers, which may be newer than this program.
const std::map<std::string, std::string>& cache_provenance();

// Where the output is, or will be once it is compiled. Throws for a bad name, architecture or folder.
std::filesystem::path path_in_cache(const cuda_source& source);

struct stopped_while_compiling : std::runtime_error {
  stopped_while_compiling() : std::runtime_error("stopped while compiling; what was finished is kept") {}
};

// Compiles the sources that are not in the cache, on all cores, and stores each as soon as it is done. A compile error
// is returned, and not thrown.
std::vector<compiled> fill_cache(const std::vector<cuda_source>& sources, const std::function<bool()>& must_stop);

// The same, but it throws nvcc's messages about the first source that does not compile. Returns their paths.
std::vector<std::filesystem::path> compile_cached(const std::vector<cuda_source>& sources,
                                                  const std::function<bool()>& must_stop = {});

std::vector<path_option> include_options(const cuda_source& source);

}  // namespace lockstep::detail
