// The steps that need only one thread.
#include "abuse/steps.hpp"

#include <stdexcept>

#include "abuse/checked_stream.hpp"

namespace lockstep::abuse {

void call_each_once(const problem_set& problems) {
  checked_stream calls(problems.all);
  for (const problem* given : problems.all) {
    for (const variant& policy : given->what().variants) {
      for (const bool is_deferred : {false, true}) check(calls.submit({given, &policy, is_deferred}));
    }
    calls.finish();
  }
}

void require_checks_can_fail(const problem_set& problems) {
  const variant idle{"none", [](const arguments&, const call_form&) { return status{}; }};
  checked_stream calls(problems.all);
  check(calls.submit({problems.large.front(), &idle}));
  try {
    calls.finish();
  } catch (const std::runtime_error&) {
    return;
  }
  throw std::runtime_error("a call that did nothing passed the check");
}

int run_out_of_memory(const problem_set& problems) {
  checked_stream calls(problems.all);
  const auto by_pool = [](const problem* given) {
    return planned_call{.given = given, .policy = &given->what().variants.front(), .uses_pool = true};
  };

  std::vector<device_bytes> hoard;
  std::size_t bytes = 0, total = 0;
  check(cudaMemGetInfo(&bytes, &total));
  while (bytes >= 256) {
    if (void* taken = nullptr; cudaMalloc(&taken, bytes) == cudaSuccess) {
      hoard.emplace_back(static_cast<unsigned char*>(taken), cudaFree);
    } else {
      cudaGetLastError();
      bytes /= 2;
    }
  }

  int refused = 0;
  for (const problem* given : problems.large) {
    const status result = calls.submit(by_pool(given));
    if (result.code() == cudaErrorMemoryAllocation) {
      ++refused;
    } else {
      check(result);
    }
    if (cudaGetLastError() != cudaSuccess) throw std::runtime_error("an error was left for the caller's next check");
    calls.finish();
  }
  if (refused == 0) throw std::runtime_error("no call ran out of memory");

  hoard.clear();
  for (const problem* given : problems.large) {
    check(calls.submit(by_pool(given)));
    calls.finish();
  }
  return refused;
}

}  // namespace lockstep::abuse
