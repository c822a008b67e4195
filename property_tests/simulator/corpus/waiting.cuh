// Bugs in barriers, masks, waits and launches.
#pragma once

#include <cooperative_groups.h>

#include "case.cuh"

namespace corpus {

__global__ void barrier_in_branch(int* data, bool bug) {
  if (is_watchdog(data)) return;
  if (!bug || threadIdx.x < 16) __syncthreads();  // fault
  atomicAdd(data, 1);
  __syncthreads();
  got_through(data);
}

__global__ void barrier_in_uneven_loop(int* data, bool bug) {
  if (is_watchdog(data)) return;
  constexpr unsigned items = 96;
  for (unsigned i = threadIdx.x; (bug ? i : i - threadIdx.x) < items; i += blockDim.x) {
    if (i < items) atomicAdd(data, 1);
    __syncthreads();  // fault
  }
  __syncthreads();
  got_through(data);
}

__global__ void mask_without_caller(int* data, bool bug) {
  if (is_watchdog(data)) return;
  const unsigned votes = __ballot_sync(bug ? 0x0000ffff : all_lanes, 1);  // fault
  if (threadIdx.x == 0) data[0] = __popc(votes);
  got_through(data);
}

__global__ void full_mask_in_branch(int* data, bool bug) {
  if (is_watchdog(data)) return;
  unsigned value = threadIdx.x;
  if (threadIdx.x < 20) value = __shfl_sync(bug ? all_lanes : 0xfffff, value, 19);  // fault
  __syncthreads();
  if (threadIdx.x == 0) data[0] = static_cast<int>(value);
  got_through(data);
}

__global__ void masks_disagree(int* data, bool bug) {
  if (is_watchdog(data)) return;
  const unsigned mask = threadIdx.x >= 16 ? 0xffff0000 : 0x0000ffff;
  const unsigned votes = __ballot_sync(bug ? mask | 0x00018000 : mask, 1);  // fault
  if (threadIdx.x == 0) data[0] = __popc(votes);
  got_through(data);
}

// More blocks than any GPU holds at once. Each waits for its predecessor, which by index may not have started.
__global__ void wait_by_block_index(int* data, bool bug) {
  const int place = bug ? static_cast<int>(blockIdx.x) : atomicAdd(&data[1], 1);
  if (simt::atomic_load(&data[2]) == 0 && wait_for(data, place)) {
    simt::atomic_store(data, place + 1);
  } else {
    simt::atomic_store(&data[2], 1);  // the others need not wait either
  }
}

// A launch whose blocks happen to start in order gets away with it.
inline void chain_several_times(int* data, bool bug) {
  for (int time = 0; time < 6; ++time) {
    require(cudaMemset(data, 0, 2 * sizeof(int)));
    launching(wait_by_block_index, 5000, 1)(data, bug);
  }
}

__global__ void grid_barrier_by_counter(int* data, bool /*bug*/) {
  atomicAdd(data, 1);
  if (simt::atomic_load(&data[2]) == 0 && !wait_for(data, static_cast<int>(gridDim.x))) simt::atomic_store(&data[2], 1);
}

inline void barrier_over_too_many_blocks(int* data, bool bug) {
  launching(grid_barrier_by_counter, bug ? 5000 : 3, 1, !bug)(data, bug);
}

// No pause(): the simulator must see by itself that the loop waits.
__global__ void lock_not_released(int* data, bool bug) {
  for (const long long start = clock64(); clock64() - start < 1'000'000'000;) {  // fault
    if (atomicCAS(&data[1], 0, 1) != 0) continue;                                // fault
    __threadfence();
    const int turn = data[0]++;
    __threadfence();
    if (!bug || turn != 1) atomicExch(&data[1], 0);
    return;
  }
}

__global__ void count_after_grid_sync(int* data, bool /*bug*/) {
  data[1 + blockIdx.x] = 1;
  cooperative_groups::this_grid().sync();  // fault
  if (blockIdx.x == 0) data[0] = data[1] + data[2] + data[3];
}

inline void grid_sync_not_cooperative(int* data, bool bug) { launching(count_after_grid_sync, 3, 1, !bug)(data, bug); }

__global__ void write_one(int* data) {
  if (blockIdx.x == 0 && threadIdx.x == 0) data[0] = 1;
}

inline auto launching_beyond(simt::launch_config too_much) {
  return [=](int* data, bool bug) {
    require(simt::launch(write_one, bug ? too_much : simt::launch_config{}, data));  // fault
  };
}

inline std::vector<bug_case> waiting_cases() {
  return {
      {"barrier_in_branch", "divergent barrier", 64, launching(barrier_in_branch, 2, 64)},
      {"barrier_in_uneven_loop", "divergent barrier", 96, launching(barrier_in_uneven_loop, 2, 64)},
      {"mask_without_caller", "wrong mask", 32, launching(mask_without_caller, 2, 32)},
      {"full_mask_in_branch", "wrong mask", 19, launching(full_mask_in_branch, 2, 32)},
      {"masks_disagree", "wrong mask", 16, launching(masks_disagree, 2, 32)},
      {"wait_by_block_index", "deadlock", 5000, chain_several_times},
      {"barrier_over_too_many_blocks", "deadlock", 3, barrier_over_too_many_blocks},
      {"lock_not_released", "deadlock", 4, launching(lock_not_released, 4, 1)},
      {"grid_sync_not_cooperative", "invalid launch", 3, grid_sync_not_cooperative},
      {"block_too_large", "invalid launch", 1, launching_beyond({.block = {64, 32}})},
      {"too_much_shared_memory", "invalid launch", 1, launching_beyond({.shared_bytes = 300'000})},
      {"cooperative_grid_too_large", "invalid launch", 1, launching_beyond({.grid = 100'000, .cooperative = true})},
  };
}

}  // namespace corpus
