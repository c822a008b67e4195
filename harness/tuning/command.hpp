// lockstep tune, as the command line asks for it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace lockstep::detail {

struct tune_arguments {
  std::string primitive;
  std::vector<std::string> types;
  std::vector<std::string> items{"2^16", "2^20", "2^24", "2^28"};
  std::vector<std::string> settings;  // NAME=VALUE
  std::vector<std::string> varied;    // FIELD=VALUE,VALUE
  std::int64_t most_scratch = -1;
  std::string cache = "nvbench";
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
  bool is_pass = false;  // set in the processes that the command starts
};

int run_tune(const tune_arguments& arguments);

}  // namespace lockstep::detail
