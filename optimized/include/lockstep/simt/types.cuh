// The types of simt/, which host code can include without nvcc.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

namespace lockstep::simt {

struct launch_config {
  dim3 grid = 1;
  dim3 block = 1;
  std::size_t shared_bytes = 0;
  cudaStream_t stream = nullptr;
  // All blocks are resident at once, so they may wait for each other.
  bool cooperative = false;
  // The kernel may start while the one before it in the stream still runs. It must call wait_for_previous_kernel()
  // before it touches anything that earlier work reads or writes. Code built for less than sm_90 starts in order.
  bool dependent = false;
};

// The threads with which an atomic operation is atomic, and for which it orders other accesses.
enum class scope { block, device, system };

enum class order { relaxed, acquire, release, acq_rel };

}  // namespace lockstep::simt

namespace lockstep::detail {

struct device_info {
  int ordinal = 0;
  int compute_capability = 0;  // 90 for sm_90
  int multiprocessors = 0;
  std::size_t shared_bytes_per_block = 0;  // with opt-in
};

}  // namespace lockstep::detail
