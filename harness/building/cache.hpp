// Sources that the program writes itself, compiled once. What is built stays in $XDG_CACHE_HOME/lockstep, under a
// digest of all that decides it. Every error is a std::runtime_error.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "building/compiler.hpp"

namespace lockstep::detail {

struct cached_source {
  std::string name;  // for people: the start of its file's name
  std::string text;  // it must differ if a header does that is neither the library's nor the toolkit's
  product makes = product::shared_library;
  std::string architecture;
  std::vector<std::string> flags;
};

// nvcc's version and a digest of the library's headers, which may be newer than this program.
const std::map<std::string, std::string>& cache_provenance();

// Whether or not it is there yet.
std::filesystem::path path_in_cache(const cached_source& source);

struct stopped_while_compiling : std::runtime_error {
  stopped_while_compiling() : std::runtime_error("stopped while compiling; what was finished is kept") {}
};

// Compiles the sources that the cache lacks, on every core, and keeps each as soon as it is whole. A source that does
// not compile is no error.
std::vector<compiled> fill_cache(const std::vector<cached_source>& sources, const std::function<bool()>& must_stop);

}  // namespace lockstep::detail
