// What the stand-ins for the CUDA runtime's calls share.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <string>

#include "cudart/capture.hpp"
#include "device/lock.hpp"
#include "device/operation.hpp"

// The types behind CUDA's handles.
struct CUstream_st {
  std::size_t queue = 0;
  unsigned flags = 0;
  int priority = 0;
  std::shared_ptr<lockstep::detail::engine::capture> capturing = nullptr;
  std::size_t branch = 0;  // of that capture
  unsigned long long id = ++last_id;

  static inline unsigned long long last_id = 0;
};

namespace lockstep::detail::engine {

struct launch_result {
  cudaError_t code;
  std::string cause = {};
  remedy_set remedies = 0;
};

// Keeps a failure for cudaGetLastError.
cudaError_t remembered(cudaError_t code);

// Returns the code. Many programs never look at it, so `lockstep simulate` also notes the call, once for each site.
cudaError_t failed_call(cudaError_t code, const void* site, const std::string& cause);

// Ends the program with status 2, for what a GPU has and the simulator lacks.
[[noreturn]] cudaError_t not_simulated(const std::string& feature);

template <class Call>
cudaError_t runtime_call(Call call) {
  const device_lock lock;
  return remembered(call());
}

// Null for a handle that is not a live stream.
CUstream_st* find_stream(cudaStream_t handle);

// How many copies and fills the program has asked for.
inline constinit std::uint64_t copies_and_fills = 0;

// Whether it has asked for a host function, which can tell the host of the device's progress.
inline constinit bool has_host_functions = false;

// Enqueues the work, or captures it.
cudaError_t submit(cudaStream_t handle, operation work);

// The same for a kernel, unless it is beyond the device's limits.
launch_result submit_launch(operation work);

cudaError_t synchronise(cudaStream_t handle);

// cudaMemcpy and cudaMemset, or their asynchronous forms, on behalf of the call at `site`.
cudaError_t copy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind, cudaStream_t stream, bool wait,
                 const void* site);
cudaError_t fill(void* to, int value, std::size_t bytes, cudaStream_t stream, bool wait_for_host_memory,
                 const void* site);

// See simulator_controls::allocate.
void* allocate_at_offset(std::size_t bytes, std::size_t offset, unsigned char fill, const void* site);

// Lets the memory pools give back what lies above their thresholds, as they do whenever the host waits.
void trim_pools();

}  // namespace lockstep::detail::engine

#define RETURN_IF_FAILED(call)                                             \
  do {                                                                     \
    if (const cudaError_t code = (call); code != cudaSuccess) return code; \
  } while (false)
