// The source in which `lockstep tune` compiles a call with some of its policies.
#pragma once

#include <lockstep/harness/tuner.hpp>

#include <string>
#include <vector>

namespace lockstep::experiments {

// Whether the call's count is immediate or deferred. A tuner's first pointer is to the deferred count, an int.
inline const harness::tuner_setting count_setting{"count", {"host", "device"}};

struct call_text {
  std::string header;
  std::string declarations;
  // The call, up to its options. It may use the type `item`, the count `n`, and `input(i)` or `output(i)` for the i-th
  // pointer. Those point to items, unless they are given a type, as in `output<int>(3)`.
  std::string start;
};

std::string tuner_source(const call_text& call, const harness::choices& chosen,
                         const std::vector<std::string>& policies);

}  // namespace lockstep::experiments
