// One row of the study. Types are named at run time here, so that each library's kernels are compiled once.
#pragma once

#include <lockstep/harness/trial.hpp>
#include <lockstep/transform/policy.cuh>

#include <array>
#include <cstdint>
#include <string>

namespace lockstep::experiments {

struct transform_problem {
  std::string function, type;  // the type is the inputs'
  std::int64_t items = 0;
  int input_offset = 0, output_offset = 0;  // in items, from an allocation's start
  std::array<const void*, 3> inputs{};
  void* output = nullptr;
  std::uint64_t seed = 0;  // of the data
};

// Both throw skip_row for what this build leaves out.
harness::variant cub_transform(const std::string& name, const transform_problem& problem);
harness::variant lockstep_transform(const std::string& name, const transform_problem& problem,
                                    transform_variant variant);

// Allocates and fills the problem's buffers.
harness::trial set_up_transform(harness::workspace& memory, transform_problem& problem);

}  // namespace lockstep::experiments
