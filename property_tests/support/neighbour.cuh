// A kernel that holds part of the GPU until later work releases it, as a collective does.
#pragma once

#include <memory>

#include <lockstep/simt.cuh>
#include <lockstep/testing.hpp>

namespace lockstep::testing {

struct neighbour_state {
  unsigned started, released, gave_up;
};

// A deadlock on a GPU should fail the test and not hang it, so this gives up after about a minute. A sort that
// does not wait can take many seconds under racecheck.
static __global__ void wait_for_release(neighbour_state* state, volatile int* all_have_started) {
  if (threadIdx.x == 0) {
    if (simt::atomic_add(&state->started, 1) + 1 == gridDim.x) *all_have_started = 1;
    for (const long long start = clock64(); simt::atomic_load(&state->released) == 0; simt::pause()) {
      if (clock64() - start < 120'000'000'000) continue;
      simt::atomic_store(&state->gave_up, 1);
      break;
    }
  }
  __syncthreads();
}

static __global__ void release(neighbour_state* state) { simt::atomic_store(&state->released, 1); }

inline std::size_t attribute(cudaDeviceAttr which) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, 0));
  return static_cast<std::size_t>(value);
}

// 200 KiB on Hopper.
inline std::size_t most_shared_memory() {
  return attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor) - std::size_t{28} * 1024;
}

struct neighbour {
  int blocks;
  unsigned threads;
  std::size_t shared_bytes;
};

// Whether what enqueue(stream) launches ends while the neighbour still waits. It is done twice, each time after
// prepare() and before require_right(), which may both synchronise.
template <class Prepare, class Enqueue, class RequireRight>
bool finishes_beside(const neighbour& shape, Prepare prepare, Enqueue enqueue, RequireRight require_right) {
  const owned_stream stream, other;
  int* pinned = nullptr;
  check(cudaHostAlloc(&pinned, sizeof(int), cudaHostAllocMapped));
  const std::unique_ptr<int, decltype(&cudaFreeHost)> owner(pinned, cudaFreeHost);
  volatile int* all_have_started = pinned;
  const buffer<neighbour_state> state;
  const auto call_and_release = [&] {
    enqueue(stream);
    check(simt::launch(release, {.stream = stream}, state.data()));
    require_right();
  };
  prepare();
  call_and_release();  // a kernel's first launch may wait for the whole device, to load its code

  prepare();
  state.fill(0);
  *all_have_started = 0;
  check(simt::launch(wait_for_release, {static_cast<unsigned>(shape.blocks), shape.threads, shape.shared_bytes, other},
                     state.data(), all_have_started));
  while (*all_have_started == 0) cudaStreamQuery(other);  // the simulator runs while the host asks
  cudaGetLastError();
  call_and_release();
  return state.value().gave_up == 0;
}

}  // namespace lockstep::testing
