// Shared memory, and the instructions that C++ cannot ask for.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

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

// A float as a double. Unlike a cast, it keeps subnormals under --use_fast_math.
__device__ __forceinline__ double widen(float value) {
  double wide;
  asm("cvt.f64.f32 %0, %1;" : "=d"(wide) : "f"(value));
  return wide;
}

}  // namespace lockstep::detail
