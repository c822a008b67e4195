// The readers of other programs' files, and what they share. All throw std::invalid_argument.
#pragma once

#include <filesystem>

#include "compare/timings.hpp"
#include "storage/json_node.hpp"

namespace lockstep::detail {

// A row for each state. The file is one run.
timings read_nvbench(const json_node& root, const std::filesystem::path& file, bool wants_samples);

// A row for each benchmark. Its repetitions share a process, so they are the samples of one run.
timings read_google(const json_node& root);

// From an attosecond to thirty years, so that no ratio of two times overflows.
bool is_a_time(double us);

std::size_t count_in(const json_node& number);
estimate estimate_of(const run_summary& run);
void require_version_1(const std::optional<json_node>& version, const char* whose);

}  // namespace lockstep::detail
