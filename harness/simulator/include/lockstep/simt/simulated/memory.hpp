// The twin of native/memory.cuh.
#pragma once

#include <lockstep/simulator/memory_and_time.hpp>

namespace lockstep::simt {
inline namespace simulated {

template <class T>
LOCKSTEP_DETAIL_INTRINSIC T& shared() {
  static_assert(alignof(T) <= 16, "shared memory is aligned to 16 bytes");
  return *static_cast<T*>(detail::engine::shared_memory());
}

}  // namespace simulated
}  // namespace lockstep::simt

namespace lockstep::detail {
inline namespace simulated {

using copy_barrier = std::uint64_t;

inline void warp_copy_to_shared(uint4* shared, const uint4* global, int vectors, copy_barrier& barrier) {
  if (threadIdx.x % 32 == 0) barrier = 0;
  for (int i = static_cast<int>(threadIdx.x % 32); i < vectors; i += 32) {
    const uint4 vector = engine::load(global + i);
    engine::store_aligned(shared + i, &vector, sizeof vector);
  }
}

inline void show_writes_to_copies() {}

inline void prefetch_to_l2(const void* /*global*/, int /*bytes*/) {}

inline double widen(float value) { return value; }

}  // namespace simulated
}  // namespace lockstep::detail
