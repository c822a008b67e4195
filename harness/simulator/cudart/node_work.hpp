// The work of a graph's node. It is made by capturing the matching call in a stream of its own, so that it is checked
// as that call is.
#pragma once

#include <cstring>

#include "cudart/runtime.hpp"
#include "device/allocations.hpp"

namespace lockstep::detail::engine {

using enqueuer = std::function<cudaError_t(cudaStream_t)>;

inline std::shared_ptr<const operation> no_work(cudaGraphNodeType type) {
  return std::make_shared<const operation>(operation{type, "an empty node", nullptr, [] {}});
}

// A call that enqueues several operations, such as a copy of many rows, becomes a child graph.
inline cudaError_t set_work(CUgraphNode_st& node, cudaGraphNodeType type, const void* site,
                            const enqueuer& enqueue_in) {
  cudaStream_t stream = nullptr;
  cudaGraph_t ended = nullptr;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed);
  const cudaError_t result = enqueue_in(stream);
  const cudaError_t ending = cudaStreamEndCapture(stream, &ended);
  cudaStreamDestroy(stream);
  const std::shared_ptr<CUgraph_st> captured(ended);
  RETURN_IF_FAILED(result != cudaSuccess ? result : ending);
  for (CUgraphNode_st& each : captured->nodes) {
    operation at_site = *each.work;
    at_site.site = site;
    each.work = std::make_shared<const operation>(std::move(at_site));
  }
  const bool is_one = captured->nodes.size() == 1;
  node.work = is_one ? captured->nodes.front().work : no_work(type);
  node.child = is_one ? nullptr : captured;
  return cudaSuccess;
}

template <class Parameters>
enqueuer kernel_of(const Parameters* given) {
  return [given](cudaStream_t stream) {
    if (given == nullptr) return cudaErrorInvalidValue;
    if (given->extra != nullptr) return not_simulated("a kernel node whose arguments are packed in `extra`");
    return cudaLaunchKernel(given->func, given->gridDim, given->blockDim, given->kernelParams, given->sharedMemBytes,
                            stream);
  };
}

template <class Parameters>
enqueuer fill_of(const Parameters* given) {
  return [given](cudaStream_t stream) {
    if (given == nullptr || !std::has_single_bit(given->elementSize) || given->elementSize > 4)
      return cudaErrorInvalidValue;
    const std::size_t item_bytes = given->elementSize, row_bytes = given->width * item_bytes;
    for (std::size_t y = 0; y < given->height && row_bytes != 0; ++y) {
      std::byte* const row = static_cast<std::byte*>(given->dst) + y * given->pitch;
      if (allocation_at(row) == nullptr) return cudaErrorInvalidValue;
      const auto action = [=, value = given->value] {
        for (std::size_t done = 0; done < row_bytes; done += item_bytes) std::memcpy(row + done, &value, item_bytes);
      };
      RETURN_IF_FAILED(submit(stream, {cudaGraphNodeTypeMemset, "a fill", nullptr, action, {}, {row, row_bytes}}));
    }
    return cudaSuccess;
  };
}

template <class Parameters>
enqueuer host_function_of(const Parameters* given) {
  return [given](cudaStream_t stream) {
    return given == nullptr || given->fn == nullptr ? cudaErrorInvalidValue
                                                    : cudaLaunchHostFunc(stream, given->fn, given->userData);
  };
}

inline enqueuer copy_of(const cudaMemcpy3DParms* given) {
  return [given](cudaStream_t stream) {
    return given == nullptr ? cudaErrorInvalidValue : cudaMemcpy3DAsync(given, stream);
  };
}

inline enqueuer copy_of(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  return [=](cudaStream_t stream) { return cudaMemcpyAsync(to, from, bytes, kind, stream); };
}

}  // namespace lockstep::detail::engine
