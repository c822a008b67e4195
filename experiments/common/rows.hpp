// How the studies describe and sample their rows.
#pragma once

#include <lockstep/harness/trial.hpp>

#include <cstdint>
#include <string>

namespace lockstep::experiments {

// Whether a call's count is immediate or deferred.
enum class count_on { host, device };

// Such as "2^20".
inline std::string power_of_two(int power) { return "2^" + std::to_string(power); }

// For studies of hundreds of rows. A sample that takes milliseconds barely varies, and needs no warm-up round.
inline harness::round_limits few_rounds_for(std::int64_t items) {
  if (items > 1 << 24) return {.least = 3, .most = 3, .discards_first = false};
  if (items > 1 << 20) return {.least = 3, .most = 5};
  return {.least = 9, .most = 15};
}

}  // namespace lockstep::experiments
