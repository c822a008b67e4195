// CUDA's loads and stores with cache hints, its address tests, and its clock.
#pragma once

#include <type_traits>

#include <lockstep/simulator/engine.hpp>

namespace lockstep::detail::engine {

template <class T>
LOCKSTEP_DETAIL_INTRINSIC T load(const T* address) {
  T value;
  load_aligned(&value, address, sizeof(T));
  return value;
}

}  // namespace lockstep::detail::engine

// A hint orders nothing, so these are checked as plain accesses.
#define LOCKSTEP_DETAIL_LOAD(name)                     \
  template <class T>                                   \
  LOCKSTEP_DETAIL_INTRINSIC T name(const T* address) { \
    return lockstep::detail::engine::load(address);    \
  }
LOCKSTEP_DETAIL_LOAD(__ldg)
LOCKSTEP_DETAIL_LOAD(__ldca)
LOCKSTEP_DETAIL_LOAD(__ldcg)
LOCKSTEP_DETAIL_LOAD(__ldcs)
LOCKSTEP_DETAIL_LOAD(__ldlu)
LOCKSTEP_DETAIL_LOAD(__ldcv)
#undef LOCKSTEP_DETAIL_LOAD

#define LOCKSTEP_DETAIL_STORE(name)                                                \
  template <class T>                                                               \
  LOCKSTEP_DETAIL_INTRINSIC void name(T* address, std::type_identity_t<T> value) { \
    lockstep::detail::engine::store_aligned(address, &value, sizeof(T));           \
  }
LOCKSTEP_DETAIL_STORE(__stwb)
LOCKSTEP_DETAIL_STORE(__stcg)
LOCKSTEP_DETAIL_STORE(__stcs)
LOCKSTEP_DETAIL_STORE(__stwt)
#undef LOCKSTEP_DETAIL_STORE

inline unsigned __isShared(const void* address) { return lockstep::detail::engine::is_shared(address) ? 1 : 0; }
inline unsigned __isLocal(const void* address) { return lockstep::detail::engine::is_local(address) ? 1 : 0; }
inline unsigned __isGlobal(const void* address) { return 1 - __isShared(address) - __isLocal(address); }

LOCKSTEP_DETAIL_INTRINSIC void __nanosleep(unsigned nanoseconds) { lockstep::detail::engine::pause(nanoseconds); }
LOCKSTEP_DETAIL_INTRINSIC long long clock64() { return lockstep::detail::engine::read_clock(); }
[[noreturn]] LOCKSTEP_DETAIL_INTRINSIC void __trap() { lockstep::detail::engine::trap(); }

LOCKSTEP_DETAIL_INTRINSIC void cudaGridDependencySynchronize() { lockstep::detail::engine::wait_for_previous_kernel(); }
LOCKSTEP_DETAIL_INTRINSIC void cudaTriggerProgrammaticLaunchCompletion() {
  lockstep::detail::engine::let_next_kernel_start();
}
