// The twin of native/device.cuh.
#pragma once

#include <lockstep/simt/types.cuh>
#include <lockstep/simulator/engine.hpp>
#include <lockstep/status.cuh>

#define LOCKSTEP_DETAIL_BUILD simulated

namespace lockstep::detail {
inline namespace simulated {

inline constexpr int compiled_architectures[] = {800, 900, 1000, 1200};

inline status describe_current_device(device_info& device) {
  device = engine::describe_device();
  return {};
}

}  // namespace simulated
}  // namespace lockstep::detail
