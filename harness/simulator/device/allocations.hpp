// Global memory: device, managed and pinned allocations.
#pragma once

#include <driver_types.h>

#include <memory>

#include "device/address_space.hpp"

namespace lockstep::detail::engine {

// A run of pages, and the allocation that it holds or last held. Unused pages on both sides catch what strays.
struct allocation_state {
  std::size_t offset = 0;
  std::size_t live_bytes = 0;  // 0 before the allocation has happened in its stream, and after it is freed
  actor_id first_actor = 0;    // what its shadow says of earlier actors is about an earlier allocation
  cudaMemoryType kind = cudaMemoryTypeDevice;
  std::size_t bytes = 0;
  bool freed = false;
  const void* allocated_at = nullptr;
  const void* freed_at = nullptr;
  std::size_t first_page = 0, pages = 0;
  bool is_accessible = false;  // device memory is protected while the host runs

  [[nodiscard]] bool holds(std::size_t start, std::size_t count) const {
    return start - offset < live_bytes && count <= live_bytes - (start - offset);
  }
  [[nodiscard]] void* address() const { return pointer_to(space.checked + offset); }
};

// Owns the addresses. They are reused some time after the last owner has gone.
using allocation = std::shared_ptr<allocation_state>;

// Null when the address space is used up. CUDA promises an alignment of 256 bytes, so by default there is no more.
allocation reserve_allocation(std::size_t bytes, cudaMemoryType kind, const void* site, std::size_t within_page = 256);
void begin_life(allocation_state& memory);
void end_life(allocation_state& memory, const void* site);

// cudaLimitMallocHeapSize: what the kernels' own calls of malloc may hold at once.
inline constinit std::size_t heap_limit = std::size_t{8} << 20;

// The allocation whose pages hold an address, or null.
inline const allocation_state* allocation_at(const volatile void* address) {
  return offset_of(address) < checked_span ? space.pages[offset_of(address) / page_bytes] : nullptr;
}

}  // namespace lockstep::detail::engine
