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

// This thread's share of a block's copy, complete when it returns. All its loads are in flight at once, and pass
// through neither registers nor L1, of which little is left beside a large tile.
template <int Threads>
__device__ __forceinline__ void copy_to_shared(uint4* shared, const uint4* global, int vectors) {
#pragma unroll 2
  for (int i = static_cast<int>(threadIdx.x); i < vectors; i += Threads) {
#if __CUDA_ARCH__ >= 800
    asm volatile(
        "cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(static_cast<unsigned>(__cvta_generic_to_shared(shared + i))),
        "l"(__cvta_generic_to_global(global + i))
        : "memory");
#else
    shared[i] = global[i];
#endif
  }
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

// A hint, by the whole block, that these bytes will be read soon.
template <int Threads>
__device__ __forceinline__ void prefetch_to_l2(const void* global, int bytes) {
#if __CUDA_ARCH__ >= 900
  const std::size_t begin = (__cvta_generic_to_global(global) + 15) / 16 * 16;
  const int whole = (bytes - 15) / 16 * 16;
  if (threadIdx.x == Threads - 1 && whole > 0)
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(begin), "r"(whole));
#else
#pragma unroll 1
  for (int i = static_cast<int>(threadIdx.x) * 128; i < bytes; i += Threads * 128) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(__cvta_generic_to_global(global) + i));
  }
#endif
}

// A float as a double. Unlike a cast, it keeps subnormals under --use_fast_math.
__device__ __forceinline__ double widen(float value) {
  double wide;
  asm("cvt.f64.f32 %0, %1;" : "=d"(wide) : "f"(value));
  return wide;
}

}  // namespace lockstep::detail
