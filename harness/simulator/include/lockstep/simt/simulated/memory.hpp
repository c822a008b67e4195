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

inline double widen(float value) { return value; }

}  // namespace simulated
}  // namespace lockstep::detail
