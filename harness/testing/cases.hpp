// The program's tests, and how one case of a test runs in this process.
#pragma once

#include <cstdint>
#include <functional>
#include <source_location>
#include <string>
#include <vector>

namespace lockstep::detail::testing {

struct registered_test {
  const char *suite, *name;
  bool is_property;
  void (*body)();
  std::source_location where;
};

std::vector<registered_test>& all_tests();

struct draw_request {
  std::string name;
  std::int64_t low = 0, high = 0;
  bool is_size = false;
  std::vector<std::int64_t> boundaries = {};  // of a size
};

// Where a case gets its values, and where it says what it has made of them.
struct case_input {
  std::function<std::int64_t(const draw_request&)> draw;
  std::function<void(const std::string& line)> show;
};

enum class verdict : std::uint8_t { passed, failed, skipped };

struct outcome {
  verdict is = verdict::passed;
  std::string message = {};  // why it failed or was skipped
  std::string printed = {};  // what a worker wrote meanwhile
};

// What runs the kernels. A program without any leaves these empty.
struct backend {
  std::string (*reason_to_skip_gpu)() = nullptr;       // empty if there is a GPU to run on
  void (*prepare_case)(std::uint64_t seed) = nullptr;  // a test that is not a property has seed 0
  void (*finish_case)() = nullptr;
  const char* simulator_runtime = nullptr;
  bool is_simulated = false;  // already, without loading that runtime
};

outcome run_here(const backend& device, std::size_t test, std::uint64_t seed, const case_input& input);

// A test program's main().
int run_tests(int argc, char** argv, const backend& device);

}  // namespace lockstep::detail::testing
