// One row of the study. Its operation is chosen at run time, so that each library's kernels are compiled once.
#pragma once

#include <lockstep/harness/trial.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace lockstep::experiments::segments_study {

enum class operation : std::uint8_t {
  segmented_sum,
  segmented_scan,
  histogram,
  run_lengths,
  scan_by_key,
  unique_by_key,
  reduce_by_key
};

// How long segments are. Runs have a mean length, and ignore this.
enum class length_rule : std::uint8_t { equal, up_to, power_law };

enum class bin_data : std::uint8_t { even, normal, one_bin };

// A histogram's bins lie between minus this and this.
inline constexpr float histogram_limit = 4;

struct problem {
  operation what;
  std::int32_t items = 0;
  std::int32_t length = 0;
  length_rule lengths = length_rule::equal;
  std::int32_t bins = 0;
  bin_data data = bin_data::even;
  std::int64_t traffic_bytes = 0;  // the least that must be read and written

  // From the set-up. An operation uses those that it needs.
  std::int32_t segments = 0;
  const std::int32_t *offsets = nullptr, *keys = nullptr, *integers = nullptr;
  const float* floats = nullptr;
  float* sums = nullptr;
  std::int32_t *output = nullptr, *second_output = nullptr, *count = nullptr;
};

[[noreturn]] inline void skip_operation_not_built() {
  throw harness::skip_row("this build leaves the operation out; ./run --full has all");
}

cudaError_t cub_call(const problem& row, void* scratch, std::size_t& bytes, cudaStream_t stream);
harness::variant lockstep_call(const std::string& name, const problem& row);

// lockstep's plain sum of as many bytes as the row reads and writes.
harness::variant read_baseline(const std::string& name, const problem& row, harness::workspace& memory);

// Allocates and fills the row's buffers.
harness::trial set_up_buffers(harness::workspace& memory, problem& row, const std::vector<std::int32_t>& offsets);

}  // namespace lockstep::experiments::segments_study
