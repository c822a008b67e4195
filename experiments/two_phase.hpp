// A call in CUB's two-phase form as a variant.
#pragma once

#include <lockstep/harness/trial.hpp>

namespace lockstep::experiments {

// call(scratch, bytes, stream) only reports how much scratch it needs when it is given none.
harness::variant two_phase_variant(const std::string& name, auto call) {
  std::size_t needed = 0;
  harness::throw_on_error(call(nullptr, needed, nullptr));
  const auto launch = [call](const harness::launch_context& context) {
    std::size_t bytes = context.scratch_bytes;
    harness::throw_on_error(call(context.scratch, bytes, context.stream));
  };
  return {.name = name, .launch = launch, .scratch_bytes = needed};
}

}  // namespace lockstep::experiments
