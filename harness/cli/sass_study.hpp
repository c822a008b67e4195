// SASS studies, which compare machine code. They compile when they run, and need a GPU only if they also time variants.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "building/cache.hpp"
#include "cli/study_runner.hpp"

namespace lockstep::detail {

struct sass_study_request {
  std::vector<harness::row_description> rows;  // those that were chosen
  bool is_whole = false;                       // whether those are all
  std::vector<std::string> architectures;
  std::string timed_on;  // the GPU's architecture, or empty
  // Returns the path of each source's output. It throws when time is up.
  std::function<std::vector<std::filesystem::path>(const std::vector<cached_source>&)> build;
};

using sass_study = std::function<code_report(const sass_study_request&)>;

// By study name. A study without variants does nothing but this.
std::map<std::string, sass_study>& sass_studies();

// Compares the machine code, and then times the variants if there is a GPU. Returns nothing if it was stopped while
// compiling.
std::optional<result> run_sass_study(const harness::study& study, const row_indices& rows,
                                     const study_arguments& arguments, moment deadline);

}  // namespace lockstep::detail
