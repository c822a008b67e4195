// Stream capture, and the graphs that it makes.
#pragma once

#include <cuda_runtime_api.h>

#include <deque>
#include <memory>
#include <optional>
#include <thread>
#include <vector>

#include "device/operation.hpp"

// Each stream that took part in the capture is a branch of the graph, and is replayed in a queue of its own.
struct CUgraphNode_st {
  std::shared_ptr<const lockstep::detail::engine::operation> work;
  std::size_t branch;
  lockstep::detail::engine::progress after;           // by branch
  std::shared_ptr<const CUgraph_st> child = nullptr;  // which runs in place of the work
  const CUgraphNode_st* original = nullptr;           // of a sorted copy
  // A copy of a kernel's arguments, which cudaGraphKernelNodeGetParams lends to the program.
  std::vector<std::byte> argument_bytes = {};
  std::vector<void*> arguments = {};
};

struct CUgraph_st {
  std::deque<CUgraphNode_st> nodes;
  std::vector<std::shared_ptr<void>> user_objects = {};
};

struct CUgraphExec_st {
  CUgraph_st graph;
  lockstep::detail::engine::progress last_launch = {};  // launches of one graph never overlap
};

namespace lockstep::detail::engine {

struct capture {
  struct branch {
    CUstream_st* stream;
    std::uint64_t nodes = 0;
    progress waits = {};
  };

  CUgraph_st graph;
  std::vector<branch> branches;  // the first is the stream that began it
  cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal;
  std::thread::id owner;
  unsigned long long id = 0;
  bool invalidated = false, ended = false;

  [[nodiscard]] progress end_of(std::size_t index) const {
    progress point = branches[index].waits;
    point.raise(index, branches[index].nodes);
    return point;
  }

  cudaError_t invalidate(cudaError_t code) {
    invalidated = true;
    return code;
  }
};

// A copy in which each node comes after those that it waits for. Empty if the edges form a cycle.
std::optional<CUgraph_st> in_order_of_dependencies(const CUgraph_st& graph);

bool is_being_captured(const CUgraph_st& graph);

// For calls such as cudaMalloc, which a capture forbids unless the thread's mode is relaxed.
cudaError_t check_unsafe_call();

// For a use of the legacy default stream, which would wait for any blocking stream that is being captured.
cudaError_t check_legacy_stream();

// For cudaDeviceSynchronize, which would wait for any stream that is being captured.
cudaError_t check_no_capture();

}  // namespace lockstep::detail::engine
