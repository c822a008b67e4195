// Studies that read machine code. They compile when they run, and need a GPU only for their times.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "building/cache.hpp"
#include "cli/campaign.hpp"

namespace lockstep::detail {

struct examination_request {
  std::vector<harness::row_description> rows;  // those that were chosen
  bool is_whole = false;                       // whether those are all
  std::vector<std::string> architectures;
  std::string timed_on;  // the GPU's architecture, or empty
  // Returns the path of each source's output. It throws when time is up.
  std::function<std::vector<std::filesystem::path>(const std::vector<cached_source>&)> build;
};

using examiner = std::function<code_report(const examination_request&)>;

// By the name of their study. One whose study has no variants is all of it.
std::map<std::string, examiner>& examiners();

// First the machine code, and then the times if there is a GPU. Nothing when it was stopped while compiling.
std::optional<result> run_examination(const harness::study& study, const row_indices& rows,
                                      const study_arguments& arguments, moment deadline);

}  // namespace lockstep::detail
