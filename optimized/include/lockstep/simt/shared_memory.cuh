// Dynamic shared memory, and its 32-bit addresses.
#pragma once

#include <cuda_runtime.h>

namespace lockstep::simt {

// The block's dynamic shared memory, uninitialised, as a T. Launch with shared_bytes = sizeof(T).
template <class T>
__device__ __forceinline__ T& shared() {
  // A stricter alignment here would pad the static shared memory of every other kernel in the file.
  static_assert(alignof(T) <= 16, "shared memory is aligned to 16 bytes");
  extern __shared__ __align__(16) unsigned char lockstep_shared_bytes[];
  return *reinterpret_cast<T*>(lockstep_shared_bytes);
}

}  // namespace lockstep::simt

namespace lockstep::detail {

__device__ __forceinline__ unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

// The way back, for an address within simt::shared(). A kernel that keeps such 32-bit addresses spares itself adding an
// array's start at each access.
//
// ptxas usually cancels the start that is added and subtracted here. With __cvta_shared_to_generic instead, nvcc 13.0
// can loop forever while it infers the pointers' address spaces.
template <class T>
__device__ __forceinline__ T* at_shared_address(unsigned address) {
  unsigned char* start = &simt::shared<unsigned char>();
  return reinterpret_cast<T*>(start + (address - shared_address(start)));
}

}  // namespace lockstep::detail
