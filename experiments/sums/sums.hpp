// What the studies of sums share. Types are named at run time here, so that each library is compiled in one file, once.
#pragma once

#include <lockstep/harness/trial.hpp>

#include <cstddef>
#include <cstdint>
#include <string>

namespace lockstep::experiments {

enum class determinism_level { not_guaranteed, run_to_run, gpu_to_gpu };

// reduce(input, output, items, plus, T{}), with an output of the items' type.
struct sum_problem {
  std::string type;  // I8, I16, I32, I64, I128, F32, F64 or C32
  const void* input = nullptr;
  void* output = nullptr;
  std::int64_t items = 0;
  bool wide_count = true;              // whether the count is passed in 64 bits or 32
  const void* device_count = nullptr;  // of that width
  determinism_level level = determinism_level::run_to_run;
  std::uint64_t seed = 0;  // of the data
};

enum class count_on { host, device };

// Both throw skip_row for a type that this build leaves out.
harness::variant cub_sum(const std::string& name, const sum_problem& problem, count_on where);
harness::variant lockstep_sum(const std::string& name, const sum_problem& problem, count_on where);

std::string cub_version();

// Whether every build has this type.
bool is_always_built(const std::string& type);
std::size_t size_of(const std::string& type);

// Allocates and fills the problem's buffers with data whose sum is the same in any order. The trial has no variants
// yet, and accepts only that sum.
harness::trial set_up_strict_sum(harness::workspace& memory, sum_problem& problem);

// Up to this many items the host reference gives the expected value. Above, copying them would take longer than timing.
inline constexpr std::int64_t most_items_on_host = std::int64_t{1} << 24;

}  // namespace lockstep::experiments
