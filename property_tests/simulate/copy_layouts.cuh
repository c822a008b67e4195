// Records where asynchronous copies put their bytes, and the states that an mbarrier goes through.
#pragma once

#include "recording.cuh"

__device__ inline unsigned test_phase(unsigned barrier, unsigned parity) {
  unsigned is_over = 0;
  asm volatile(
      "{ .reg .pred p; mbarrier.test_wait.parity.acquire.cluster.shared.b64 p, [%1], %2; selp.b32 %0, 1, 0, p; }"
      : "=r"(is_over)
      : "r"(barrier), "r"(parity)
      : "memory");
  return is_over;
}

// A wrong count of bytes must not hang a GPU.
__device__ inline void wait_for_phase(unsigned barrier) {
  for (int tries = 0; test_phase(barrier, 0) == 0; ++tries) {
    if (tries == 1 << 22) __trap();
  }
}

__device__ inline void expect_bytes(unsigned barrier, unsigned bytes) {
  asm volatile(
      "mbarrier.init.shared.b64 [%0], 1; fence.mbarrier_init.release.cluster;"
      "mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(barrier),
      "r"(bytes)
      : "memory");
}

__device__ inline void fence_and_meet() {
  asm volatile("fence.proxy.async; barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

__device__ inline unsigned in_block(unsigned rank, unsigned address) {
  asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(address) : "r"(rank));
  return address;
}

// Each lane takes another number of bytes from its source.
__global__ void copy_partly(const std::uint32_t* from, std::uint32_t* result) {
  __shared__ __align__(16) std::uint32_t tile[512];
  copy_words(tile, from + 512, 512);
  __syncwarp();
  asm volatile(
      "{ .reg .pred p; setp.eq.u32 p, %4, 1;"
      "cp.async.cg.shared.global [%0], [%1], 16, %2; cp.async.ca.shared.global [%0+16], [%1+24], 8, %3;"
      "cp.async.ca.shared.global [%0+28], [%1+32], 4, %4; cp.async.ca.shared.global [%0+32], [%1+48], 16, p;"
      "cp.async.wait_all; }" ::"r"(shared_address(tile + 16 * threadIdx.x)),
      "l"(from + 16 * threadIdx.x), "r"(threadIdx.x % 17), "r"(threadIdx.x % 9), "r"(threadIdx.x % 5)
      : "memory");
  __syncwarp();
  copy_words(result, tile, 512);
}

// After each step it notes which parity the barrier has.
__global__ void step_through_barrier(std::uint32_t* result) {
  __shared__ std::uint64_t storage;
  const unsigned barrier = shared_address(&storage);
  std::uint64_t state = 0;
#define STEP(code)                                                                \
  asm volatile("{" code "}" : "+l"(state), "+r"(note) : "r"(barrier) : "memory"); \
  *result++ = note << 2 | test_phase(barrier, 0) << 1 | test_phase(barrier, 1)
#define TEST_STATE ".reg .pred p; mbarrier.test_wait.shared.b64 p, [%2], %0; selp.b32 %1, 1, 0, p;"
  unsigned note = 0;
  STEP("mbarrier.init.shared.b64 [%2], 7;");
  STEP("mbarrier.arrive.noComplete.shared.b64 %0, [%2], 2; mbarrier.pending_count.b64 %1, %0;");
  STEP("mbarrier.arrive_drop.noComplete.shared.b64 %0, [%2], 3; mbarrier.pending_count.b64 %1, %0;");
  STEP("mbarrier.arrive.shared.b64 %0, [%2];" TEST_STATE);
  STEP("mbarrier.arrive.shared.b64 _, [%2];" TEST_STATE);
  STEP("mbarrier.arrive.noComplete.shared.b64 %0, [%2], 1; mbarrier.pending_count.b64 %1, %0;");
  STEP("mbarrier.expect_tx.shared.b64 [%2], 48;");
  STEP("mbarrier.arrive_drop.expect_tx.shared.b64 %0, [%2], 16;" TEST_STATE);
  STEP("mbarrier.arrive.shared.b64 %0, [%2], 2;" TEST_STATE);
  STEP("mbarrier.complete_tx.shared.b64 [%2], 32;" TEST_STATE);
  STEP("mbarrier.complete_tx.shared.b64 [%2], 32;" TEST_STATE);
  STEP("mbarrier.arrive.noComplete.shared.b64 %0, [%2], 1; mbarrier.pending_count.b64 %1, %0;");
  asm volatile(
      "cp.async.mbarrier.arrive.shared.b64 [%0]; cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::"r"(barrier)
      : "memory");
  asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(barrier) : "memory");
  wait_for_phase(barrier);
  STEP("mbarrier.arrive.noComplete.shared.b64 %0, [%2], 1; mbarrier.pending_count.b64 %1, %0;");
  STEP("mbarrier.inval.shared.b64 [%2]; mbarrier.init.shared.b64 [%2], 1;");
#undef TEST_STATE
#undef STEP
}

constexpr int cluster_words = 96;

// Each block sends to the next of its cluster in every way, and blocks 0 and 2 multicast.
__global__ void __cluster_dims__(2, 1, 2) send_around(const std::uint32_t* from, std::uint32_t* result) {
  __shared__ __align__(16) std::uint32_t got[cluster_words], own[8];
  __shared__ std::uint64_t storage;
  const unsigned number = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  const unsigned barrier = shared_address(&storage);
  unsigned rank = 0;
  asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
  from += number * cluster_words;
  copy_words(got, from, cluster_words);
  copy_words(own, from + 8, 8);
  constexpr unsigned short first_receivers = 0b1011, second_receivers = 0b1010;
  expect_bytes(barrier, 100 + (first_receivers >> rank & 1) * 32 + (second_receivers >> rank & 1) * 16);
  fence_and_meet();
  const unsigned there = in_block((rank + 1) % 4, shared_address(got)), its_barrier = in_block((rank + 1) % 4, barrier);
#define SEND "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes"
#define COPY(space) "cp.async.bulk.shared::cluster." space ".mbarrier::complete_tx::bytes"
  asm volatile(SEND ".b32 [%0+4], %2, [%1];" SEND ".b64 [%0+8], %6, [%1];" SEND ".v2.b32 [%0+24], {%3, %4}, [%1];"  //
               SEND ".v4.b32 [%0+32], {%2, %3, %4, %5}, [%1];" SEND ".v2.b64 [%0+64], {%6, %7}, [%1];"              //
               COPY("shared::cta") " [%0+96], [%8], 32, [%1];" ::"r"(there),
               "r"(its_barrier), "r"(from[0]), "r"(from[1]), "r"(from[2]), "r"(from[3]), "l"(from[4] * 0x100000003ULL),
               "l"(from[5] * 0x500000001ULL), "r"(shared_address(own))
               : "memory");
  asm volatile(COPY("global") " [%0+128], [%1], 16, [%2];" ::"r"(there), "l"(from + 20), "r"(its_barrier) : "memory");
  if (rank % 2 == 0) {
    asm volatile(
        COPY("global") ".multicast::cluster [%0], [%1], %2, [%3], %4;" ::"r"(shared_address(got + 40 + 4 * rank)),
        "l"(from + 24), "r"(32 - 8 * rank), "r"(barrier), "h"(rank == 0 ? first_receivers : second_receivers)
        : "memory");
  }
#undef COPY
#undef SEND
  asm volatile("st.shared::cluster.b32 [%0+224], %1; red.shared::cluster.add.u32 [%0+228], %1;" ::"r"(there),
               "r"(from[6])
               : "memory");
  wait_for_phase(barrier);
  fence_and_meet();
  result += number * cluster_words;
  copy_words(result, got, cluster_words);
  result += 64;
#define NOTE(code) asm volatile("{" code "}" : "=r"(*result++) : "r"(there), "l"(got), "l"(from))
#define NOTE_AXES(name)              \
  NOTE("mov.u32 %0, %%" name ".x;"); \
  NOTE("mov.u32 %0, %%" name ".y;"); \
  NOTE("mov.u32 %0, %%" name ".z;")
#define NOTE_SPACE(space, rank) \
  NOTE(".reg .b64 a; .reg .pred p; mapa.u64 a, %2, " rank "; isspacep." space " p, a; selp.b32 %0, 1, 0, p;")
  NOTE("getctarank.shared::cluster.u32 %0, %1;");
  NOTE("mov.u32 %0, %%cluster_nctarank;");
  NOTE_AXES("clusterid");
  NOTE_AXES("nclusterid");
  NOTE_AXES("cluster_ctaid");
  NOTE_AXES("cluster_nctaid");
  NOTE_SPACE("shared::cta", "1");
  NOTE_SPACE("shared::cluster", "2");
  NOTE_SPACE("global", "3");
#undef NOTE_SPACE
#undef NOTE_AXES
#undef NOTE
}

inline void record_copies() {
  std::mt19937 random = generator_for("copies");
  const device_words from(random_words(random, 16 * cluster_words));
  const device_words tile(words(512)), states(words(16)), received(words(16 * cluster_words));
  copy_partly<<<1, 32>>>(from.data, tile.data);
  record("cp.async", tile);
  send_around<<<dim3(4, 2, 2), 1>>>(from.data, received.data);
  record("st.async,cp.async.bulk,clusters", received);
  step_through_barrier<<<1, 1>>>(states.data);
  record("mbarrier", states);
}
