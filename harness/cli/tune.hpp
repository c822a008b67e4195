// lockstep tune, as the command line asks for it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "cli/checking_arguments.hpp"

namespace lockstep::detail {

struct tune_arguments {
  std::string subject;  // a primitive, or a file
  std::vector<std::string> types;
  std::vector<std::string> items;
  std::vector<std::string> settings;  // NAME=VALUE
  std::vector<std::string> varied;    // FIELD=VALUE,VALUE
  std::int64_t most_scratch = -1;
  std::string cache;  // empty for NVBench's, or for the benchmark's own
  std::size_t processes = 3;
  std::string architecture;
  bool list = false;
  bool compiles_only = false;
  std::vector<std::string> shown;  // files
  std::string out = "results";
  bool resume = false;
  double time_limit = 1e9;
  std::uint32_t seed = 0;
  std::string format = "markdown";
  std::size_t top = 10;

  // Only for tuning a file.
  std::vector<std::string> flags;  // nvcc's
  std::vector<std::string> variants;
  std::string filter;
  checking_arguments checking;

  // Hidden options, which the command passes to its measuring processes.
  std::vector<std::string> tuning_files;  // the tunings
  std::string libraries;                  // the folder of a file's candidates
  std::string running_file;
};

int run_tune(const tune_arguments& arguments);
int run_tune_file(const tune_arguments& arguments);

}  // namespace lockstep::detail
