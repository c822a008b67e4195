// A call of the library as a variant.
#pragma once

#include <lockstep/harness/trial.hpp>
#include <lockstep/options.cuh>
#include <lockstep/status.cuh>

#include <stdexcept>

namespace lockstep::experiments {

// call(options...) returns a status. It is called once to query its scratch size, and then with a stream and the
// scratch.
harness::variant lockstep_variant(const std::string& name, auto call) {
  const auto checked = [call](auto... options) {
    if (const status done = call(options...); !done.ok()) throw std::runtime_error(done.message());
  };

  std::size_t needed = 0;
  checked(query_scratch{&needed});
  const auto launch = [checked](const harness::launch_context& context) {
    checked(context.stream, scratch{context.scratch, context.scratch_bytes});
  };
  return {.name = name, .launch = launch, .scratch_bytes = needed};
}

}  // namespace lockstep::experiments
