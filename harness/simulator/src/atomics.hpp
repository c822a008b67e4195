// Atomic and volatile accesses, for the hooks. The kernels' own entry points are in <lockstep/simulator/engine.hpp>.
#pragma once

#include "access.hpp"

namespace lockstep::detail::engine {

// PTX gives a volatile access the meaning of a relaxed atomic one.
void observe_volatile(const void* address, std::size_t bytes, bool store, const void* site);

struct atomic_step {
  atomic_form form;
  atomic_update update = nullptr;  // none for a load
  std::uint64_t operand = 0, expected = 0;
  bool returns_old = true;
  bool needs_old = true;
};

// Returns what the address held.
std::uint64_t run_atomic(const volatile void* address, const atomic_step& step, const void* site);

}  // namespace lockstep::detail::engine
