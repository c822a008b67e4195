// The runtime's calls for stream capture and graphs.
#include <algorithm>
#include <utility>

#include "cudart/capture.hpp"
#include "cudart/runtime.hpp"
#include "device/streams.hpp"

// The program's references. A graph and its copies hold theirs in `user_objects`.
struct CUuserObject_st {
  std::shared_ptr<void> object;
  unsigned references;
};

namespace lockstep::detail::engine {
namespace {

thread_local cudaStreamCaptureMode thread_mode = cudaStreamCaptureModeGlobal;

std::vector<std::shared_ptr<capture>>& captures() {
  static auto* const all = new std::vector<std::shared_ptr<capture>>;
  return *all;
}

template <class Test>
cudaError_t invalidate_captures(cudaError_t code, Test affected) {
  cudaError_t result = cudaSuccess;
  for (const auto& each : captures()) {
    if (affected(*each)) result = each->invalidate(code);
  }
  return result;
}

bool is_joined(const capture& ended) {
  const progress end = ended.end_of(0);
  for (std::size_t branch = 0; branch < ended.branches.size(); ++branch) {
    if (end.of(branch) < ended.branches[branch].nodes) return false;
  }
  return true;
}

void enqueue_nodes(const CUgraph_st& graph, std::size_t queue) {
  const progress start = end_of(queue);
  std::vector<std::size_t> queues;
  std::vector<std::vector<progress>> ends;  // for each branch, after each of its nodes
  for (const CUgraphNode_st& node : graph.nodes) {
    while (queues.size() <= node.branch) {
      queues.push_back(queues.empty() ? queue : open_queue(false));
      ends.emplace_back();
      make_wait(queues.back(), start);
    }
    for (std::size_t branch = 0; branch < node.after.size(); ++branch) {
      if (node.after.of(branch) != 0) make_wait(queues[node.branch], ends[branch][node.after.of(branch) - 1]);
    }
    node.child ? enqueue_nodes(*node.child, queues[node.branch]) : enqueue(queues[node.branch], node.work);
    ends[node.branch].push_back(end_of(queues[node.branch]));
  }
  for (std::size_t branch = 1; branch < queues.size(); ++branch) {
    make_wait(queue, end_of(queues[branch]));
    close_queue(queues[branch]);
  }
}

void replay(CUgraphExec_st& executable, std::size_t queue) {
  make_wait(queue, executable.last_launch);
  enqueue_nodes(executable.graph, queue);
  executable.last_launch = end_of(queue);
  make_wait(queue, executable.last_launch);  // not even a dependent launch overlaps the end of a graph
}

template <class Handle>
cudaError_t destroy(Handle handle) {
  return runtime_call([&] {
    if (handle == nullptr) return cudaErrorInvalidValue;
    delete handle;
    return cudaSuccess;
  });
}

}  // namespace

std::optional<CUgraph_st> in_order_of_dependencies(const CUgraph_st& graph) {
  CUgraph_st sorted{{}, graph.user_objects};
  progress placed;
  while (sorted.nodes.size() < graph.nodes.size()) {
    const std::size_t before = sorted.nodes.size();
    progress seen;
    for (const CUgraphNode_st& node : graph.nodes) {
      const std::uint64_t position = seen.of(node.branch) + 1;
      seen.raise(node.branch, position);
      bool is_next = position == placed.of(node.branch) + 1;
      for (std::size_t branch = 0; branch < node.after.size(); ++branch)
        is_next &= node.after.of(branch) <= placed.of(branch);
      if (!is_next) continue;
      placed.raise(node.branch, position);
      sorted.nodes.emplace_back(node).original = &node;
    }
    if (sorted.nodes.size() == before) return std::nullopt;
  }
  return sorted;
}

bool is_being_captured(const CUgraph_st& graph) {
  return std::ranges::any_of(captures(), [&](const auto& each) { return &each->graph == &graph; });
}

cudaError_t check_unsafe_call() {
  if (thread_mode == cudaStreamCaptureModeRelaxed) return cudaSuccess;
  return invalidate_captures(cudaErrorStreamCaptureUnsupported, [](const capture& each) {
    if (each.owner == std::this_thread::get_id()) return each.mode != cudaStreamCaptureModeRelaxed;
    return each.mode == cudaStreamCaptureModeGlobal && thread_mode == cudaStreamCaptureModeGlobal;
  });
}

cudaError_t check_legacy_stream() {
  return invalidate_captures(cudaErrorStreamCaptureImplicit, [](const capture& each) {
    return std::ranges::any_of(each.branches, [](const capture::branch& branch) {
      return branch.stream != nullptr && (branch.stream->flags & cudaStreamNonBlocking) == 0;
    });
  });
}

cudaError_t check_no_capture() {
  return invalidate_captures(cudaErrorStreamCaptureUnsupported, [](const capture&) { return true; });
}

}  // namespace lockstep::detail::engine

using namespace lockstep::detail::engine;

cudaError_t cudaStreamBeginCapture(cudaStream_t handle, cudaStreamCaptureMode mode) {
  return runtime_call([&] {
    static unsigned long long captures_begun = 0;
    CUstream_st* stream = find_stream(handle);
    if (stream == nullptr) return cudaErrorInvalidResourceHandle;
    if (stream->queue == 0) return cudaErrorStreamCaptureUnsupported;
    if (stream->capturing) return cudaErrorIllegalState;
    stream->capturing =
        std::make_shared<capture>(capture{{}, {{stream}}, mode, std::this_thread::get_id(), ++captures_begun});
    stream->branch = 0;
    captures().push_back(stream->capturing);
    return cudaSuccess;
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t handle, cudaGraph_t* graph) {
  return runtime_call([&] {
    const CUstream_st* stream = find_stream(handle);
    if (stream == nullptr) return cudaErrorInvalidResourceHandle;
    const std::shared_ptr<capture> ended = stream->capturing;
    if (!ended) return cudaErrorIllegalState;
    if (stream->branch != 0) return ended->invalidate(cudaErrorStreamCaptureUnmatched);
    if (ended->mode != cudaStreamCaptureModeRelaxed && ended->owner != std::this_thread::get_id()) {
      return ended->invalidate(cudaErrorStreamCaptureWrongThread);
    }
    ended->ended = true;
    for (const capture::branch& branch : ended->branches) {
      if (branch.stream != nullptr) branch.stream->capturing = nullptr;
    }
    std::erase(captures(), ended);
    *graph = nullptr;
    if (ended->invalidated) return cudaErrorStreamCaptureInvalidated;
    if (!is_joined(*ended)) return cudaErrorStreamCaptureUnjoined;
    *graph = new CUgraph_st(std::move(ended->graph));
    return cudaSuccess;
  });
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t handle, cudaStreamCaptureStatus* status, unsigned long long* id,
                                     cudaGraph_t* graph, const cudaGraphNode_t** dependencies,
                                     const cudaGraphEdgeData** edges, std::size_t* dependency_count) {
  return runtime_call([&] {
    const CUstream_st* stream = find_stream(handle);
    if (stream == nullptr) return cudaErrorInvalidResourceHandle;
    if (dependencies != nullptr || edges != nullptr || dependency_count != nullptr) {
      return not_simulated("the dependencies of a stream that is being captured");
    }
    *status = cudaStreamCaptureStatusNone;
    if (!stream->capturing) return cudaSuccess;
    *status = stream->capturing->invalidated ? cudaStreamCaptureStatusInvalidated : cudaStreamCaptureStatusActive;
    if (id != nullptr) *id = stream->capturing->id;
    if (graph != nullptr) *graph = &stream->capturing->graph;
    return cudaSuccess;
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return cudaStreamGetCaptureInfo(stream, status);
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  std::swap(thread_mode, *mode);
  return cudaSuccess;
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, std::size_t* count) {
  return runtime_call([&] {
    if (graph == nullptr || count == nullptr) return cudaErrorInvalidValue;
    for (std::size_t i = 0; nodes != nullptr && i < *count; ++i)
      nodes[i] = i < graph->nodes.size() ? &graph->nodes[i] : nullptr;
    *count = nodes == nullptr ? graph->nodes.size() : std::min(*count, graph->nodes.size());
    return cudaSuccess;
  });
}

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType* type) {
  if (node == nullptr) return remembered(cudaErrorInvalidValue);
  *type = node->work->type;
  return cudaSuccess;
}

cudaError_t cudaGraphClone(cudaGraph_t* clone, cudaGraph_t graph) {
  return runtime_call([&] {
    if (clone == nullptr || graph == nullptr) return cudaErrorInvalidValue;
    for (const CUgraphNode_st& node : graph->nodes) {
      if (node.work->type == cudaGraphNodeTypeMemAlloc || node.work->type == cudaGraphNodeTypeMemFree) {
        return cudaErrorNotSupported;
      }
    }
    *clone = new CUgraph_st(*graph);
    return cudaSuccess;
  });
}

cudaError_t cudaUserObjectCreate(cudaUserObject_t* handle, void* object, cudaHostFn_t destructor, unsigned references,
                                 unsigned /*flags*/) {
  if (handle == nullptr || destructor == nullptr || references == 0) return remembered(cudaErrorInvalidValue);
  *handle = new CUuserObject_st{{object, destructor}, references};
  return cudaSuccess;
}

cudaError_t cudaUserObjectRelease(cudaUserObject_t handle, unsigned count) {
  return runtime_call([&] {
    if (handle == nullptr || count > handle->references) return cudaErrorInvalidValue;
    if ((handle->references -= count) == 0) delete handle;
    return cudaSuccess;
  });
}

cudaError_t cudaGraphRetainUserObject(cudaGraph_t graph, cudaUserObject_t handle, unsigned count, unsigned flags) {
  RETURN_IF_FAILED(runtime_call([&] {
    if (graph == nullptr || handle == nullptr) return cudaErrorInvalidValue;
    graph->user_objects.push_back(handle->object);
    return cudaSuccess;
  }));
  return (flags & cudaGraphUserObjectMove) != 0 ? cudaUserObjectRelease(handle, count) : cudaSuccess;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long /*flags*/) {
  return runtime_call([&] {
    if (executable == nullptr || graph == nullptr) return cudaErrorInvalidValue;
    std::optional<CUgraph_st> sorted = in_order_of_dependencies(*graph);
    if (!sorted) return cudaErrorInvalidValue;
    *executable = new CUgraphExec_st{std::move(*sorted)};
    return cudaSuccess;
  });
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long flags) {
  return cudaGraphInstantiate(executable, graph, flags);
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t handle) {
  return runtime_call([&] {
    const CUstream_st* stream = find_stream(handle);
    if (stream == nullptr) return cudaErrorInvalidResourceHandle;
    if (executable == nullptr) return cudaErrorInvalidValue;
    if (stream->capturing) return stream->capturing->invalidate(cudaErrorStreamCaptureUnsupported);
    if (stream->queue == 0) RETURN_IF_FAILED(check_legacy_stream());
    replay(*executable, stream->queue);
    return cudaSuccess;
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) { return destroy(graph); }
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) { return destroy(executable); }
