// Bugs in how threads, blocks and kernels hand data to each other.
#pragma once

#include "case.cuh"

namespace corpus {

// Written before anything else happens, so that only the race is left to report.
__device__ __forceinline__ int* tile_of(int value) {
  int* items = simt::shared<tile>().item;
  items[threadIdx.x] = value;
  __syncthreads();
  return items;
}

__global__ void missing_barrier(int* data, bool bug) {
  int* items = tile_of(0);
  items[threadIdx.x] = static_cast<int>(threadIdx.x);  // fault
  if (!bug) __syncthreads();
  data[threadIdx.x] = items[blockDim.x - 1 - threadIdx.x];  // fault
}

__global__ void tile_reused_too_soon(int* data, bool bug) {
  int* items = tile_of(1);
  const int other = items[(threadIdx.x + 32) % blockDim.x];  // fault
  if (!bug) __syncthreads();
  items[threadIdx.x] = other + 1;  // fault
  __syncthreads();
  data[threadIdx.x] = items[0];
}

__global__ void warp_assumed_in_lockstep(int* data, bool bug) {
  int* items = tile_of(1);
  for (unsigned step = 16; step > 0; step /= 2) {
    if (threadIdx.x < step) items[threadIdx.x] += items[threadIdx.x + step];  // fault
    if (!bug) __syncwarp();
  }
  if (threadIdx.x == 0) data[0] = items[0];
}

__global__ void syncwarp_of_wrong_half(int* data, bool bug) {
  int* items = tile_of(0);
  items[threadIdx.x] = static_cast<int>(threadIdx.x);  // fault
  __syncwarp(threadIdx.x < 16 ? 0x0000ffff : 0xffff0000);
  data[threadIdx.x] = items[threadIdx.x ^ (bug ? 16 : 8)];  // fault
}

__global__ void syncwarp_between_warps(int* data, bool bug) {
  int* items = tile_of(0);
  items[threadIdx.x] = static_cast<int>(threadIdx.x);  // fault
  __syncwarp();
  data[threadIdx.x] = items[threadIdx.x ^ (bug ? 32 : 16)];  // fault
}

__global__ void counter_read_among_atomics(int* data, bool bug) {
  int* items = tile_of(0);
  atomicAdd(&items[0], 1);  // fault
  if (!bug) __syncthreads();
  if (threadIdx.x == 0) data[0] = items[0];  // fault
}

__global__ void bytes_overlap(int* data, bool bug) {
  int* items = tile_of(0);
  reinterpret_cast<char*>(items)[bug ? threadIdx.x / 2 : threadIdx.x] = static_cast<char>(threadIdx.x);  // fault
  __syncthreads();
  if (threadIdx.x == 0) data[0] = items[0];
}

__global__ void sum_without_atomic(int* data, bool bug) {
  if (bug) {
    data[0] += 1;  // fault
  } else {
    atomicAdd(data, 1);
  }
}

__global__ void atomic_of_block_scope(int* data, bool bug) {
  if (bug) {
    atomicAdd_block(data, 1);  // fault
  } else {
    atomicAdd(data, 1);
  }
}

// Block 1 sends data[2] to block 0, with data[1] as the flag.
template <order Store, order Load, scope Scope>
__device__ __forceinline__ void pass_message(int* data) {
  if (blockIdx.x == 1) {
    data[2] = 42;
    if constexpr (Scope == scope::block) __threadfence_block();
    simt::atomic_store<Store>(&data[1], 1);
  } else if (wait_for<Load>(&data[1], 1)) {
    data[0] = data[2];  // fault
  }
}

template <order Store, order Load, scope Scope = scope::device>
__global__ void message(int* data, bool bug) {
  if (bug) return pass_message<Store, Load, Scope>(data);
  pass_message<order::release, order::acquire, scope::device>(data);
}

// The last block to arrive adds up what every thread of the others wrote.
template <bool Fence, bool Barrier>
__global__ void last_block_sums(int* data, bool bug) {
  int* parts = data + 2;
  parts[blockIdx.x * blockDim.x + threadIdx.x] = 1;
  if (Barrier || !bug) __syncthreads();
  if (threadIdx.x != 0) return;
  if (Fence || !bug) __threadfence();
  if (atomicAdd(&data[1], 1) + 1 != static_cast<int>(gridDim.x)) return;
  __threadfence();
  for (unsigned i = 0; i < gridDim.x * blockDim.x; ++i) data[0] += parts[i];  // fault
}

__global__ void produce(int* data) {
  simt::let_next_kernel_start();
  data[1] = 42;  // fault
}

__global__ void consume(int* data, bool wait) {
  if (wait) simt::wait_for_previous_kernel();
  data[0] = data[1];  // fault
}

inline void dependent_launch_without_wait(int* data, bool bug) {
  require(simt::launch(produce, {}, data));
  require(simt::launch(consume, {.dependent = true}, data, !bug));
}

template <bool Copy>
void event_not_awaited(int* data, bool bug) {
  cudaStream_t first = nullptr, second = nullptr;
  cudaEvent_t produced = nullptr;
  require(cudaStreamCreate(&first));
  require(cudaStreamCreate(&second));
  require(cudaEventCreate(&produced));
  require(simt::launch(produce, {.stream = first}, data));
  require(cudaEventRecord(produced, first));
  if (!bug) require(cudaStreamWaitEvent(second, produced));
  require(Copy ? cudaMemcpyAsync(data, data + 1, sizeof(int), cudaMemcpyDeviceToDevice, second)
               : simt::launch(consume, {.stream = second}, data, false));
}

inline std::vector<bug_case> race_cases() {
  const char* in_shared = "shared-memory race";
  const char* between_blocks = "race between blocks";
  return {
      {"missing_barrier", in_shared, 63, launching(missing_barrier, 1, 64)},
      {"tile_reused_too_soon", in_shared, 2, launching(tile_reused_too_soon, 1, 64)},
      {"warp_assumed_in_lockstep", in_shared, 32, launching(warp_assumed_in_lockstep, 1, 32)},
      {"syncwarp_of_wrong_half", in_shared, 8, launching(syncwarp_of_wrong_half, 1, 32)},
      {"syncwarp_between_warps", in_shared, 16, launching(syncwarp_between_warps, 1, 64)},
      {"counter_read_among_atomics", in_shared, 64, launching(counter_read_among_atomics, 1, 64)},
      {"bytes_overlap", in_shared, 0x03020100, launching(bytes_overlap, 1, 64)},
      {"threads_sum_without_atomic", "global-memory race", 64, launching(sum_without_atomic, 1, 64)},
      {"blocks_sum_without_atomic", between_blocks, 4, launching(sum_without_atomic, 4, 1)},
      {"atomic_of_block_scope", between_blocks, 4, launching(atomic_of_block_scope, 4, 1)},
      {"flag_without_release", between_blocks, 42, launching(message<order::relaxed, order::acquire>, 2, 1)},
      {"flag_without_acquire", between_blocks, 42, launching(message<order::release, order::relaxed>, 2, 1)},
      {"fence_of_block_scope", between_blocks, 42,
       launching(message<order::relaxed, order::acquire, scope::block>, 2, 1)},
      {"last_block_without_fence", between_blocks, 192, launching(last_block_sums<false, true>, 3, 64)},
      {"ticket_before_barrier", "race", 192, launching(last_block_sums<true, false>, 3, 64)},
      {"dependent_launch_without_wait", "race in a dependent launch", 42, dependent_launch_without_wait},
      {"kernel_ignores_event", "race between streams", 42, event_not_awaited<false>},
      {"copy_ignores_event", "race between streams", 42, event_not_awaited<true>},
  };
}

}  // namespace corpus
