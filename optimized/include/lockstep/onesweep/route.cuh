// The source and target buffer of each Onesweep step. The number of passes depends on the keys, so this is computed on
// the device.
#pragma once

#include <lockstep/onesweep/job.cuh>

namespace lockstep::detail {

// Steps ping-pong between the result and the alternate buffer, and the last must write the result. That fixes the first
// step's target. If that target is the input itself, all passes swap targets, and an extra step copies to the result.
class sort_route {
 public:
  __device__ sort_route(int passes, const sort_io& io) : passes_(passes) {
    const bool first_writes_input = passes % 2 == 1 ? io.input_is_result : io.input_is_alternate;
    steps_ = passes == 0 || first_writes_input ? passes + 1 : passes;
  }

  [[nodiscard]] __device__ int steps() const { return steps_; }
  [[nodiscard]] __device__ bool ends_with_copy() const { return steps_ > passes_; }
  [[nodiscard]] __device__ bool only_copies(int step) const { return step == passes_; }
  [[nodiscard]] __device__ bool is_last_pass(int step) const { return step + 1 == passes_; }
  [[nodiscard]] __device__ sort_buffer target(int step) const {
    return (steps_ - step) % 2 == 1 ? sort_buffer::result : sort_buffer::alternate;
  }
  [[nodiscard]] __device__ sort_buffer source(int step) const {
    return step == 0 ? sort_buffer::input : target(step - 1);
  }

 private:
  int passes_, steps_;
};

}  // namespace lockstep::detail
