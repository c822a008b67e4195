// One row of the study. Types are named at run time here, so that each library's kernels are compiled once.
#pragma once

#include <lockstep/harness/trial.hpp>

#include <cstdint>
#include <optional>
#include <string>

#include "common/rows.hpp"
#include "common/types.hpp"

namespace lockstep::experiments {

// An exclusive sum, or a selection of the negative items.
struct scan_problem {
  std::string type;
  std::optional<double> share_kept;  // none for the sum
  std::int32_t items = 0;
  const void* input = nullptr;
  void* output = nullptr;
  std::int32_t* kept = nullptr;
  const std::int32_t* device_count = nullptr;
  std::uint64_t seed = 0;  // of the data
};

struct is_negative {
  template <class T>
  __host__ __device__ bool operator()(T item) const {
    return item < 0;
  }
};

auto with_scan_type(const scan_problem& problem, auto visit) {
#ifdef LOCKSTEP_FULL
  return with_named_type<std::int8_t, std::int32_t, std::int64_t, float>(problem.type, visit);
#else
  return with_named_type<std::int32_t>(problem.type, visit);
#endif
}

// Both throw skip_row for types that this build leaves out.
harness::variant cub_scan(const std::string& name, const scan_problem& problem);
harness::variant lockstep_scan(const std::string& name, const scan_problem& problem, count_on where);

// Allocates and fills the problem's buffers.
harness::trial set_up_scan(harness::workspace& memory, scan_problem& problem);

}  // namespace lockstep::experiments
