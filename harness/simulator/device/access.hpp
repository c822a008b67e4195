// One access to memory, and its races with the copies, fills and frees of other streams.
#pragma once

#include "device/threads.hpp"

namespace lockstep::detail::engine {

struct memory_access {
  const volatile void* address;
  std::size_t bytes;
  std::size_t alignment;
  access_kind kind;
  const void* site;
};

// An access to global memory, against the operations that nothing orders with its launch.
void check_unordered_copies(const thread& self, const memory_access& made);

// A copy or fill that may be racing with a kernel which has already run.
void check_range(const task& copy, const memory_range& range, access_kind kind);

}  // namespace lockstep::detail::engine
