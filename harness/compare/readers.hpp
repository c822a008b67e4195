// Reads the JSON of lockstep, NVBench or Google Benchmark, told apart by its fields.
#pragma once

#include <filesystem>
#include <string_view>

#include "compare/timings.hpp"
#include "storage/json_node.hpp"

namespace lockstep::detail {

struct reading_options {
  flush mode = flush::nvbench;  // which of a lockstep file's samples
  bool wants_samples = false;   // whether NVBench's sample files are looked for
};

// `file` is where the text came from. Throws std::invalid_argument, naming the place and the cause.
timings timings_from_json(std::string_view text, const std::filesystem::path& file, const reading_options& options);
timings timings_from(const json_node& root, const std::filesystem::path& file, const reading_options& options);

// One variant on one row of a result, with a run for each process.
timed_row timed_variant(const result& contents, const row_result& row, const std::string& variant, flush mode);

// Throws std::runtime_error, which also names the file.
timings read_timings(const std::filesystem::path& file, const reading_options& options);

}  // namespace lockstep::detail
