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

  // Enough for every variant of the trial. Throws std::bad_alloc.
  virtual void take_scratch(const harness::trial& trial, harness::workspace& memory) = 0;

  // Throws after a kernel's fault, which spoils the whole process.
  virtual void require_sound() = 0;

  bool is_sound() {
    try {
      require_sound();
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

// Why that would throw, or nothing if there is a device. It makes no context on the GPU.
std::string why_no_device();

}  // namespace lockstep::detail
