// Copies between global and shared memory that do not pass through registers: cp.async from sm_80, and the bulk copies
// of the Tensor Memory Accelerator (TMA) from sm_90. On older GPUs the threads make them. Also prefetches.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

#include <lockstep/simt/shared_memory.cuh>

namespace lockstep::detail {

__device__ __forceinline__ void start_vector_copy(uint4* shared, const uint4* global) {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared_address(shared)),
               "l"(__cvta_generic_to_global(global))
               : "memory");
#else
  *shared = *global;
#endif
}

// By each thread that has touched shared memory which a bulk_copy will write or a bulk_store read, before the barrier
// that start() follows.
__device__ __forceinline__ void fence_shared_for_copies() {
#if __CUDA_ARCH__ >= 900
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
#endif
}

// Room in shared memory that serves one bulk_copy after another, and nothing else.
using copy_barrier = std::uint64_t;

// A copy to shared memory by a whole warp, which may read it after wait() and a __syncwarp(). It passes through neither
// registers nor L1, of which little is left beside a large tile. TMA also leaves the warp free between
// the two steps, and the load-store unit to the other warps.
class bulk_copy {
 public:
  __device__ explicit bulk_copy(copy_barrier& barrier) : barrier_(barrier) {}

  // By a warp, once in a kernel. The fence makes the barrier visible to TMA. It also keeps the branch, without
  // which compute-sanitizer takes all 32 lanes to set the barrier up.
  __device__ __forceinline__ static void prepare([[maybe_unused]] copy_barrier& barrier) {
#if __CUDA_ARCH__ >= 900
    if (threadIdx.x % 32 == 0) {
      asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(shared_address(&barrier)) : "memory");
      fence_shared_for_copies();
    }
    __syncwarp();
#endif
  }

  __device__ __forceinline__ void start(uint4* shared, const uint4* global, int vectors) {
#if __CUDA_ARCH__ >= 900
    if (threadIdx.x % 32 > 0 || vectors == 0) return;
    // Each copy is one phase of the barrier. If an even one has just ended, this one is odd.
    asm volatile(
        R"({
          .reg .pred is_odd;
          mbarrier.test_wait.parity.shared::cta.b64 is_odd, [%1], 0;
          selp.s32 %0, 1, 0, is_odd;
        })"
        : "=r"(parity_)
        : "r"(shared_address(&barrier_))
        : "memory");
    asm volatile(
        R"(mbarrier.arrive.expect_tx.shared::cta.b64 _, [%3], %2;
           cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];)" ::"r"(
            shared_address(shared)),
        "l"(__cvta_generic_to_global(global)), "r"(vectors * 16), "r"(shared_address(&barrier_))
        : "memory");
#elif __CUDA_ARCH__ >= 800
#pragma unroll 2
    for (int i = static_cast<int>(threadIdx.x % 32); i < vectors; i += 32) start_vector_copy(shared + i, global + i);
    asm volatile("cp.async.wait_all;" ::: "memory");
#else
    for (int i = static_cast<int>(threadIdx.x % 32); i < vectors; i += 32) shared[i] = global[i];
#endif
  }

  __device__ __forceinline__ void wait() {
#if __CUDA_ARCH__ >= 900
    if (parity_ == idle) return;
    asm volatile(
        R"({
          .reg .pred done;
        waiting:
          mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;
          @!done bra waiting;
        })" ::"r"(shared_address(&barrier_)),
        "r"(parity_)
        : "memory");
#endif
    parity_ = idle;
  }

 private:
  static constexpr int idle = -1;
  copy_barrier& barrier_;
  int parity_ = idle;
};

// Copies to shared memory that a warp starts, and waits for later.
struct copy_batches {
  // At most `Most` vectors for each lane.
  template <int Most>
  __device__ __forceinline__ void start(uint4* shared, const uint4* global, int vectors) {
#pragma unroll(Most <= 16 ? Most : 1)
    for (int row = 0; row < Most; ++row) {
      const int i = row * 32 + static_cast<int>(threadIdx.x % 32);
      if (i < vectors) start_vector_copy(shared + i, global + i);
    }
  }

  // Ends a batch, and waits for the one before it. Other threads may read that after a barrier.
  __device__ __forceinline__ void wait_for_batch_before() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.commit_group; cp.async.wait_group 1;" ::: "memory");
#endif
  }

  __device__ __forceinline__ void wait_for_all() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
  }
};

// Copies of 4, 8 or 16 bytes to shared memory that one thread starts, and may read after wait().
struct word_copies {
  template <class Word>
  __device__ __forceinline__ void start(Word* shared, const Word* global) {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(shared_address(shared)),
                 "l"(__cvta_generic_to_global(global)), "n"(sizeof(Word)));
#else
    *shared = *global;
#endif
  }

  __device__ __forceinline__ void wait() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
  }
};

// Copies from shared memory that one thread starts. TMA makes them while the block goes on.
struct bulk_store {
  __device__ __forceinline__ void start(uint4* global, const uint4* shared, int vectors) {
#if __CUDA_ARCH__ >= 900
    asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2; cp.async.bulk.commit_group;" ::"l"(
                     __cvta_generic_to_global(global)),
                 "r"(shared_address(shared)), "r"(vectors * 16)
                 : "memory");
#else
    for (int i = 0; i < vectors; ++i) global[i] = shared[i];
#endif
  }

  // Then the source may be overwritten.
  __device__ __forceinline__ void wait_until_read() {
#if __CUDA_ARCH__ >= 900
    asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
#endif
  }

  // Then the copies count as this thread's writes.
  __device__ __forceinline__ void wait() {
#if __CUDA_ARCH__ >= 900
    asm volatile("cp.async.bulk.wait_group 0;" ::: "memory");
#endif
  }
};

// TMA sees global memory as it was at the launch, and the later writes that are ordered before this call.
__device__ __forceinline__ void show_writes_to_copies() {
#if __CUDA_ARCH__ >= 900
  asm volatile("fence.proxy.async.global;" ::: "memory");
#endif
}

// A hint that these bytes will be read soon, by at least `threads` threads, of which this has number `thread`.
__device__ __forceinline__ void prefetch_to_l2(const void* global, int bytes, int thread,
                                               [[maybe_unused]] int threads) {
#if __CUDA_ARCH__ >= 900
  const std::size_t begin = (__cvta_generic_to_global(global) + 15) / 16 * 16;
  const int whole = (bytes - 15) / 16 * 16;
  if (thread == 0 && whole > 0) asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(begin), "r"(whole));
#else
#pragma unroll 1
  for (int i = thread * 128; thread < threads && i < bytes; i += threads * 128) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(__cvta_generic_to_global(global) + i));
  }
#endif
}

// A load of data that is read once. It also asks L2 for the 256 bytes around it.
__device__ __forceinline__ uint4 load_and_read_ahead(const uint4* global) {
#if __CUDA_ARCH__ >= 800
  uint4 loaded;
  asm volatile("ld.global.L1::evict_first.L2::256B.v4.u32 {%0, %1, %2, %3}, [%4];"
               : "=r"(loaded.x), "=r"(loaded.y), "=r"(loaded.z), "=r"(loaded.w)
               : "l"(__cvta_generic_to_global(global)));
  return loaded;
#else
  return *global;
#endif
}

// The same hint for the one line that holds an address, by one thread.
__device__ __forceinline__ void prefetch_line(const void* global) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(__cvta_generic_to_global(global)));
}

}  // namespace lockstep::detail
