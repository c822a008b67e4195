// A device-to-device copy, as the speed limit of a memory-bound primitive.
#pragma once

#include <lockstep/harness/trial.hpp>

#include <cstdint>
#include <string>

namespace lockstep::experiments {

// cudaMemcpyAsync between two buffers of its own. It reads and writes `traffic_bytes` in all.
harness::variant copy_baseline(const std::string& name, harness::workspace& memory, std::int64_t traffic_bytes);

}  // namespace lockstep::experiments
