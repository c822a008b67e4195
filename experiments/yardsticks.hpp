// What studies of memory-bound primitives share.
#pragma once

#include <lockstep/harness/trial.hpp>

#include <cstdint>
#include <optional>
#include <string>

namespace lockstep::experiments {

// The runtime's copy between two buffers of its own. It reads and writes `traffic_bytes` in all.
harness::variant copy_variant(const std::string& name, harness::workspace& memory, std::int64_t traffic_bytes);

// The verdict of the kernel just launched, which counts wrong items at `wrong`.
std::optional<std::string> wrong_items(harness::workspace& memory, const unsigned long long* wrong);

// For studies of hundreds of rows. A sample of milliseconds barely varies, and does not feel the one before it.
harness::round_limits few_rounds_for(std::int64_t items);

}  // namespace lockstep::experiments
