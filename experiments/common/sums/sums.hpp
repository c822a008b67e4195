// What the studies of sums share. Types are named at run time here, so that each library is compiled in one file, once.
#pragma once

#include <lockstep/harness/description.hpp>
#include <lockstep/harness/trial.hpp>

#include <cstddef>
#include <cstdint>
#include <string>

#include "common/rows.hpp"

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

  // Each item is read once.
  [[nodiscard]] harness::work work() const;
};

// Both throw skip_row for a type that this build leaves out.
harness::variant cub_sum(const std::string& name, const sum_problem& problem, count_on where);
harness::variant lockstep_sum(const std::string& name, const sum_problem& problem, count_on where);

// Whether every build has this type.
bool is_always_built(const std::string& type);

// Allocates the problem's buffers, and fills the input with data whose sum is the same in any order. The check
// accepts only that sum.
harness::trial set_up_sum(harness::workspace& memory, sum_problem& problem);

// Up to this many items the host reference gives the expected value. Copying more would take longer than the timing.
inline constexpr std::int64_t most_items_on_host = std::int64_t{1} << 24;

}  // namespace lockstep::experiments
