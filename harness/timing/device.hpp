// All that a measuring process needs of its GPU.
#pragma once

#include <memory>
#include <stdexcept>
#include <string>

#include "timing/rounds.hpp"

namespace lockstep::detail {

class device : public stopwatch {
 public:
  [[nodiscard]] virtual platform describe() const = 0;
  [[nodiscard]] virtual std::string uuid() const = 0;
  [[nodiscard]] virtual cudaStream_t stream() const = 0;

  // Makes the allocations and the kernels that follow land elsewhere in the GPU's memory.
  virtual void displace_memory(std::uint64_t seed) = 0;

  // Allocates enough scratch for every variant of the trial. Throws std::bad_alloc.
  virtual void take_scratch(const harness::trial& trial, harness::workspace& memory) = 0;

  // Throws if CUDA has a sticky error, such as a kernel's illegal access. The process cannot use the GPU after that.
  virtual void require_healthy() = 0;

  bool is_healthy() {
    try {
      require_healthy();
      return true;
    } catch (const std::runtime_error&) {
      return false;
    }
  }

  // Launches the variant once, and counts what it asks of CUDA. Tracing stays on, so take no times afterwards.
  virtual call_counts audit(const harness::trial& trial, const harness::variant& variant) = 0;
};

// CUDA's first device. Throws std::runtime_error when there is none.
// It has an object file to itself, so that a test can link a scripted device in its place.
std::unique_ptr<device> open_device();

// Why open_device would throw, or an empty string if there is a device. It creates no CUDA context.
std::string why_no_device();

}  // namespace lockstep::detail
