// A user's benchmarks, built as a shared library and loaded into this program. Every error is a std::runtime_error.
#pragma once

#include <lockstep/harness/study.hpp>

#include <filesystem>
#include <vector>

#include "building/paths.hpp"

namespace lockstep::detail {

// Writes what such a library needs into the folder. The options that it returns go before the user's own.
std::vector<path_option> prepare_loadable_build(const std::filesystem::path& folder);

// The library's benchmarks and studies. A variant of theirs throws when CUDA refuses its launch.
// Only the first call for a library finds any.
std::vector<harness::study> load_benchmarks(const std::filesystem::path& library);

}  // namespace lockstep::detail
