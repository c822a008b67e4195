// One run of a program under the stand-in runtime, and what the runtime has recorded of it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "simulator/device/remedies.hpp"

namespace lockstep::detail::simulation {

// See interpreter/finding_kinds.hpp.
struct record {
  std::string type, title, details;
  engine::remedy_set remedies = 0;

  [[nodiscard]] bool suggests(engine::remedy_set remedy) const { return (remedies & remedy) != 0; }
  bool operator==(const record&) const = default;
};

struct run {
  std::string build;  // "optimised", "debug" or "given"
  std::uint64_t seed = 1;
  int exit_status = 0;  // -1 if a signal ended it
  std::string ending;   // empty if all went well
  double seconds = 0;
  std::vector<record> records;

  [[nodiscard]] bool has(std::string_view type) const;
};

enum class output { passes, to_standard_error, is_dropped };

class runner {
 public:
  // `settings` are environment variables for each run. With `repeats_input`, each run reads the same standard input.
  runner(std::filesystem::path runtime, std::vector<std::pair<std::string, std::string>> settings, bool repeats_input);

  // If blocks that must all run at once do not fit the default device, this run and later ones get a large one.
  run operator()(const std::vector<std::string>& command, const std::string& build, std::uint64_t seed, output where);

 private:
  run run_once(const std::vector<std::string>& command, const std::string& build, std::uint64_t seed, output where);

  std::filesystem::path runtime_;
  std::vector<std::pair<std::string, std::string>> settings_;
  std::int64_t input_start_;  // negative unless standard input is a file
  bool has_piped_input_, records_input_;
  std::string input_;  // what has come through a pipe so far
};

}  // namespace lockstep::detail::simulation
