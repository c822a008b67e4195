// What every call returns.
#pragma once

#include <cuda_runtime_api.h>

namespace lockstep {

// Says whether the work was enqueued. A fault in a running kernel shows later, on the stream, as CUDA's own do.
class [[nodiscard]] status {
 public:
  constexpr status() = default;

  // Implicit, so that a runtime call's result can be returned as it is. `cause` must have static storage duration.
  constexpr status(cudaError_t code, const char* cause = nullptr) : code_(code), cause_(cause) {}

  [[nodiscard]] constexpr bool ok() const { return code_ == cudaSuccess; }
  [[nodiscard]] constexpr cudaError_t code() const { return code_; }
  [[nodiscard]] const char* message() const { return cause_ != nullptr ? cause_ : cudaGetErrorString(code_); }

 private:
  cudaError_t code_ = cudaSuccess;
  const char* cause_ = nullptr;
};

}  // namespace lockstep

// Returns from the calling function when a status or cudaError_t is a failure.
#define LOCKSTEP_DETAIL_TRY(...)                                                       \
  do {                                                                                 \
    if (const ::lockstep::status lockstep_step = (__VA_ARGS__); !lockstep_step.ok()) { \
      return lockstep_step;                                                            \
    }                                                                                  \
  } while (false)
