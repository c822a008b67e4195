// Single instructions that the compiler would not choose.
#pragma once

#include <cuda_runtime.h>

namespace lockstep::detail {

// One predicated instruction, where the compiler would select and then add.
__device__ __forceinline__ void add_if(bool condition, unsigned& sum, unsigned step) {
  asm("{ .reg .pred p; setp.ne.u32 p, %1, 0; @p add.u32 %0, %0, %2; }"
      : "+r"(sum)
      : "r"(unsigned{condition}), "r"(step));
}

// The number of the highest bit that is set, in one instruction. The compiler takes three for 31 - __clz(word).
__device__ __forceinline__ unsigned highest_bit(unsigned word) {
  unsigned number;
  asm("bfind.u32 %0, %1;" : "=r"(number) : "r"(word));
  return number;
}

// A float as a double. Unlike a cast, it keeps subnormals under --use_fast_math.
__device__ __forceinline__ double widen(float value) {
  double wide;
  asm("cvt.f64.f32 %0, %1;" : "=d"(wide) : "f"(value));
  return wide;
}

}  // namespace lockstep::detail
