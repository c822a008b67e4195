// Scratch for a call that is captured into the body of a conditional graph node. CUDA allows no allocation nodes in a
// body, and reports that only when the graph is instantiated. So this scratch is allocated during the capture, and the
// graph owns it.
#pragma once

#include <cuda_runtime_api.h>

#include <atomic>
#include <cstddef>
#include <mutex>
#include <utility>
#include <vector>

#include <lockstep/call/pool.cuh>

namespace lockstep::detail {
inline namespace LOCKSTEP_DETAIL_BUILD {

// CUDA has no query for whether a graph is a conditional body, but cloning a body fails. Cloning also fails for a graph
// that has allocation nodes, so those are looked for first: such a graph can take more of them. Any other graph that
// cannot be cloned is treated as a body, which costs only memory.
inline status may_be_conditional_body(cudaGraph_t graph, bool& may_be) {
  may_be = false;
  std::size_t count = 0;
  LOCKSTEP_DETAIL_TRY(cudaGraphGetNodes(graph, nullptr, &count));
  std::vector<cudaGraphNode_t> nodes(count);
  if (count > 0) LOCKSTEP_DETAIL_TRY(cudaGraphGetNodes(graph, nodes.data(), &count));
  for (const cudaGraphNode_t node : nodes) {
    cudaGraphNodeType type{};
    // A runtime that is older than the driver may not know a node's type.
    if (cudaGraphNodeGetType(node, &type) != cudaSuccess) cudaGetLastError();
    if (type == cudaGraphNodeTypeMemAlloc) return {};
  }
  cudaGraph_t clone = nullptr;
  if (cudaGraphClone(&clone, graph) == cudaSuccess) return cudaGraphDestroy(clone);
  cudaGetLastError();
  may_be = true;
  return {};
}

// The graph that `stream` is being captured into, if that may be a body. Otherwise null.
inline status find_conditional_body(cudaStream_t stream, cudaGraph_t& body) {
  body = nullptr;
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  unsigned long long id = 0;
  cudaGraph_t graph = nullptr;
  LOCKSTEP_DETAIL_TRY(cudaStreamGetCaptureInfo(stream, &capture, &id, &graph));
  if (capture != cudaStreamCaptureStatusActive) return {};

  // The test takes time in proportion to the graph, so it is made once for each capture.
  thread_local std::pair<unsigned long long, cudaGraph_t> tested;
  thread_local bool may_be_body = false;
  if (tested != std::pair(id, graph)) {
    LOCKSTEP_DETAIL_TRY(with_relaxed_capture([&] { return may_be_conditional_body(graph, may_be_body); }));
    tested = {id, graph};
  }
  if (may_be_body) body = graph;
  return {};
}

class graph_scratch {
 public:
  // The memory lives until the graph and all its executables are destroyed.
  static status allocate(cudaGraph_t graph, int device, std::size_t bytes, void*& pointer) {
    return with_idle_stream([&](cudaStream_t stream) -> status {
      cudaMemPool_t pool = nullptr;
      LOCKSTEP_DETAIL_TRY(find_pool(device, pool));
      LOCKSTEP_DETAIL_TRY(cudaMallocFromPoolAsync(&pointer, bytes, pool, stream));
      cudaUserObject_t owner = nullptr;
      if (const status made = cudaUserObjectCreate(&owner, pointer, abandon, 1, cudaUserObjectNoDestructorSync);
          !made.ok()) {
        abandon(pointer);
        return made;
      }
      const status retained = cudaGraphRetainUserObject(graph, owner);
      cudaUserObjectRelease(owner);
      return retained;
    });
  }

  // A user object's destructor may not call CUDA. So it only lists the memory of a destroyed graph, and the library's
  // next call frees it here.
  static status free_abandoned() {
    if (!state().has_abandoned) return {};
    std::vector<void*> pointers;
    {
      const std::scoped_lock lock(state().guard);
      pointers.swap(state().abandoned);
      state().has_abandoned = false;
    }
    if (pointers.empty()) return {};
    return with_idle_stream([&](cudaStream_t stream) -> status {
      for (void* pointer : pointers) LOCKSTEP_DETAIL_TRY(cudaFreeAsync(pointer, stream));
      return {};
    });
  }

  // Graphs have a pool of their own, because an allocation from the default pool may wait for another stream to free
  // the memory.
  static status find_pool(int device, cudaMemPool_t& pool) {
    return per_device<graph_pool>::with(device, [&](graph_pool& own) -> status {
      if (own.handle == nullptr) LOCKSTEP_DETAIL_TRY(create_pool(device, own.handle));
      pool = own.handle;
      return {};
    });
  }

 private:
  // It has its own lock, apart from the pools', because CUDA may hold one of its own while it calls abandon().
  struct shared_state {
    std::mutex guard;
    std::vector<void*> abandoned;
    std::atomic<bool> has_abandoned;  // lets most calls skip the lock
  };

  struct graph_pool {
    cudaMemPool_t handle = nullptr;
  };

  static shared_state& state() {
    static auto* const one = new shared_state;  // Never destroyed: a graph may outlive every static object.
    return *one;
  }

  static void abandon(void* pointer) {
    const std::scoped_lock lock(state().guard);
    state().abandoned.push_back(pointer);
    state().has_abandoned = true;
  }

  // Runs step(stream) on a new stream and synchronises it. The stream has no other work, so this waits for no kernel.
  template <class Step>
  static status with_idle_stream(Step step) {
    return with_relaxed_capture([&]() -> status {
      cudaStream_t stream = nullptr;
      LOCKSTEP_DETAIL_TRY(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
      const status done = step(stream), ended = cudaStreamSynchronize(stream);
      cudaStreamDestroy(stream);
      return done.ok() ? ended : done;
    });
  }
};

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
