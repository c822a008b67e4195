// A scan's global state in scratch, like CUB's ScanTileState, and the kernel that initialises it.
#pragma once

#include <cstdint>

#include <lockstep/call/counters.cuh>
#include <lockstep/common/published.cuh>

namespace lockstep::detail {

// The global counters. The tiles' aggregates follow them in memory.
struct alignas(128) scan_tile_state {
  launch_counters counters;
  // A selection may overwrite its own count, so the kernels work from this copy.
  std::int64_t items;

  template <class Carry>
  [[nodiscard]] __device__ published<Carry>* records() {
    return reinterpret_cast<published<Carry>*>(this + 1);
  }
};

inline namespace LOCKSTEP_DETAIL_BUILD {

// Clears the counters, copies the count, and clears as many aggregates as the pipelined kernel needs for that count.
// `tile_items` is 0 if that kernel will not run.
template <class Count>
__global__ void clear_tile_state_kernel(Count count, int tile_items, int record_bytes, scan_tile_state* tile_state) {
  simt::let_next_kernel_start();
  const std::int64_t n = count.read(), thread = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (thread == 0) *tile_state = scan_tile_state{.items = n};
  if (tile_items == 0) return;
  const std::int64_t records = divide_up<std::int64_t>(n, tile_items);
  clear_sectors<std::int64_t>(tile_state + 1, records * record_bytes, thread, gridDim.x * blockDim.x);
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
