// A segmented sort of normal floats with their indices.
#pragma once

#include <lockstep/harness/trial.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace lockstep::experiments::segmented_sort_study {

struct problem {
  std::int32_t items = 0, count = 0;
  std::int32_t row_length = 0;  // if lockstep is given rows, and not the offsets
  const std::int32_t* offsets = nullptr;
  const float* keys = nullptr;
  float* sorted_keys = nullptr;
  const std::int32_t* values = nullptr;
  std::int32_t* sorted_values = nullptr;
};

// Allocates and fills the buffers. The trial has no variants yet, and accepts only the stable sort's result.
harness::trial set_up_buffers(harness::workspace& memory, problem& given, const std::vector<std::int32_t>& offsets);

harness::variant cub_sort(const std::string& name, const problem& given);
harness::variant cub_radix_sort(const std::string& name, const problem& given);
harness::variant lockstep_sort(const std::string& name, const problem& given);

}  // namespace lockstep::experiments::segmented_sort_study
