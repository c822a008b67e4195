// The k greatest floats of each row, with their indices.
#pragma once

#include <lockstep/harness/trial.hpp>

#include <cstdint>
#include <string>

namespace lockstep::experiments::top_k_study {

enum class data : std::uint8_t { normal, rising, mostly_lowest };

struct problem {
  std::int32_t count = 0, length = 0, k = 0;
  data kind = data::normal;

  // From the set-up.
  const float* keys = nullptr;
  float* best = nullptr;
  std::int32_t* indices = nullptr;
};

// Allocates and fills the buffers. The check accepts only the first k items of a stable descending sort.
harness::trial set_up_buffers(harness::workspace& memory, problem& given);

// For one row. It accepts any order, and any choice among equal keys.
harness::output_check make_unsorted_check(harness::workspace& memory, const problem& given);

// For lockstep_max.
harness::output_check make_greatest_check(harness::workspace& memory, const problem& given);

// For one row.
harness::variant cub_top_k(const std::string& name, const problem& given);
harness::variant lockstep_top_k(const std::string& name, const problem& given);
// The greatest of all keys, which takes as long as reading them once.
harness::variant lockstep_max(const std::string& name, const problem& given);

}  // namespace lockstep::experiments::top_k_study
