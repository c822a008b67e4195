// The source in which `lockstep tune` compiles a call with some of its policies.
#pragma once

#include <string>
#include <vector>

#include "tuning/tuner.hpp"

namespace lockstep::experiments {

// Whether the call's count is immediate or deferred. A tuner's first pointer is that to the deferred one, an int.
inline const detail::tuner_setting count_setting{"count", {"host", "device"}};

struct call_text {
  std::string header;
  std::string declarations;
  // Up to the options. It may use `item`, `n`, and `input(i)` or `output(i)` for a pointer, which take another type
  // too.
  std::string start;
};

std::string tuner_source(const call_text& call, const detail::choices& chosen,
                         const std::vector<std::string>& policies);

}  // namespace lockstep::experiments
