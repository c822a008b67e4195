// What the cases of the corpus share. Each case is a small program with one planted bug, which `bug` switches on; with
// it off, the program is the correct twin. A report must name a line that is marked "// fault".
#pragma once

#include <cstdio>
#include <cstdlib>
#include <functional>
#include <vector>

#include <lockstep/simt.cuh>

namespace corpus {

namespace simt = lockstep::simt;
using simt::order;
using simt::scope;

constexpr unsigned all_lanes = 0xffffffffU;
constexpr int words = 256;

// Kernels get `words` zeroed ints, and leave their answer in the first.
using kernel = void (*)(int* data, bool bug);

struct tile {
  alignas(16) int item[words];
};

struct bug_case {
  const char* name;
  const char* report;  // the title that the simulator must give
  int answer;          // of the twin
  std::function<void(int* data, bool bug)> run;
};

inline void require(lockstep::status status) {
  if (status.ok()) return;
  std::fprintf(stderr, "failed: %s\n", status.message());
  std::exit(2);
}

inline auto launching(kernel function, unsigned grid, unsigned block, bool cooperative = false) {
  return [=](int* data, bool bug) {
    require(simt::launch(function, {grid, block, sizeof(tile), nullptr, cooperative}, data, bug));
  };
}

// Waits give up after about half a second on a GPU, so that no case can hang one.
template <order Order = order::relaxed, scope Scope = scope::device>
__device__ __forceinline__ bool wait_for(const int* flag, int value) {
  for (const long long start = clock64(); clock64() - start < 1'000'000'000; simt::pause()) {  // fault
    if (simt::atomic_load<Order, Scope>(flag) == value) return true;                           // fault
  }
  return false;
}

// A barrier cannot give up. In kernels that may be stuck in one, block 1 ends the launch unless block 0 gets through.
__device__ __forceinline__ bool is_watchdog(int* data) {
  if (blockIdx.x == 0) return false;
  if (threadIdx.x == 0 && !wait_for(&data[words - 1], static_cast<int>(blockDim.x))) __trap();
  return true;
}

__device__ __forceinline__ void got_through(int* data) { atomicAdd(&data[words - 1], 1); }

}  // namespace corpus
