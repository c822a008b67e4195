// Waiting for other blocks and other kernels.
#pragma once

#include <cuda_runtime.h>

namespace lockstep::simt {

// Marks a turn of a loop that waits for another thread. It emits no instruction: a GPU needs no hint, and the simulator
// recognises polling.
__device__ __forceinline__ void pause() {}

// In a dependent launch: returns when the work before this kernel has ended and its writes are visible.
__device__ __forceinline__ void wait_for_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

// Once every block has called this or ended, a dependent launch that follows may start. It publishes no writes.
__device__ __forceinline__ void let_next_kernel_start() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

}  // namespace lockstep::simt
