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

template <int Threads>
void copy_to_shared(uint4* shared, const uint4* global, int vectors) {
  for (int i = static_cast<int>(threadIdx.x); i < vectors; i += Threads) {
    const uint4 vector = engine::load(global + i);
    engine::store_aligned(shared + i, &vector, sizeof vector);
  }
}

template <int Threads>
void prefetch_to_l2(const void* /*global*/, int /*bytes*/) {}

inline double widen(float value) { return value; }

}  // namespace simulated
}  // namespace lockstep::detail
