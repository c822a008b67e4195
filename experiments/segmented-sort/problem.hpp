// A segmented sort of normal floats with their indices.
#pragma once

#include <lockstep/harness/trial.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace lockstep::experiments::segmented_sort_study {

struct problem {
  std::int32_t items = 0, count = 0;
  std::int32_t row_length = 0;  // when not 0, lockstep is given rows of this length in place of the offsets
  const std::int32_t* offsets = nullptr;
  const float* keys = nullptr;
  float* sorted_keys = nullptr;
  const std::int32_t* values = nullptr;
  std::int32_t* sorted_values = nullptr;
};

// Allocates and fills the buffers. The check accepts only the stable sort's result.
harness::trial set_up_buffers(harness::workspace& memory, problem& given, const std::vector<std::int32_t>& offsets);

cudaError_t cub_sort(const problem& given, void* scratch, std::size_t& bytes, cudaStream_t stream);
cudaError_t cub_radix_sort(const problem& given, void* scratch, std::size_t& bytes, cudaStream_t stream);
harness::variant lockstep_sort(const std::string& name, const problem& given);

}  // namespace lockstep::experiments::segmented_sort_study
