// The runtime's calls that build a graph by hand.
#include <span>

#include "cudart/node_work.hpp"

namespace lockstep::detail::engine {
namespace {

// In its branch, from 1. 0 for a node of another graph.
std::uint64_t position_of(const CUgraph_st& graph, const CUgraphNode_st* node) {
  const auto found = std::ranges::find(graph.nodes, node, [](const CUgraphNode_st& each) { return &each; });
  if (found == graph.nodes.end()) return 0;
  return 1 + static_cast<std::uint64_t>(
                 std::ranges::count(graph.nodes.begin(), found, node->branch, &CUgraphNode_st::branch));
}

cudaError_t check_editable(cudaGraph_t graph) {
  if (graph == nullptr) return cudaErrorInvalidValue;
  return is_being_captured(*graph) ? not_simulated("a change to a graph that is being captured") : cudaSuccess;
}

// The node continues the branch of a dependency that ends one, so that a chain needs only one queue.
cudaError_t add_node(cudaGraphNode_t* handle, cudaGraph_t graph, const cudaGraphNode_t* dependencies, std::size_t count,
                     const std::function<cudaError_t(CUgraphNode_st&)>& fill_in) {
  return runtime_call([&] {
    RETURN_IF_FAILED(check_editable(graph));
    if (handle == nullptr || (dependencies == nullptr && count != 0)) return cudaErrorInvalidValue;
    progress ends;
    for (const CUgraphNode_st& each : graph->nodes) ends.raise(each.branch, ends.of(each.branch) + 1);
    CUgraphNode_st node{nullptr, ends.size(), {}};
    for (const CUgraphNode_st* earlier : std::span(dependencies, count)) {
      const std::uint64_t position = position_of(*graph, earlier);
      if (position == 0) return cudaErrorInvalidValue;
      node.after.raise(earlier->branch, position);
      if (position == ends.of(earlier->branch)) node.branch = earlier->branch;
    }
    RETURN_IF_FAILED(fill_in(node));
    *handle = &graph->nodes.emplace_back(std::move(node));
    return cudaSuccess;
  });
}

cudaError_t add_call(cudaGraphNode_t* handle, cudaGraph_t graph, const cudaGraphNode_t* dependencies, std::size_t count,
                     cudaGraphNodeType type, const void* site, const enqueuer& enqueue_in) {
  return add_node(handle, graph, dependencies, count,
                  [&](CUgraphNode_st& node) { return set_work(node, type, site, enqueue_in); });
}

}  // namespace
}  // namespace lockstep::detail::engine

using namespace lockstep::detail::engine;

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned flags) {
  if (graph == nullptr || flags != 0) return remembered(cudaErrorInvalidValue);
  *graph = new CUgraph_st;
  return cudaSuccess;
}

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                   std::size_t count, const cudaKernelNodeParams* given) {
  return add_call(node, graph, after, count, cudaGraphNodeTypeKernel, __builtin_return_address(0), kernel_of(given));
}

cudaError_t cudaGraphAddMemcpyNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                   std::size_t count, const cudaMemcpy3DParms* given) {
  return add_call(node, graph, after, count, cudaGraphNodeTypeMemcpy, __builtin_return_address(0), copy_of(given));
}

cudaError_t cudaGraphAddMemcpyNode1D(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                     std::size_t count, void* to, const void* from, std::size_t bytes,
                                     cudaMemcpyKind kind) {
  return add_call(node, graph, after, count, cudaGraphNodeTypeMemcpy, __builtin_return_address(0),
                  copy_of(to, from, bytes, kind));
}

cudaError_t cudaGraphAddMemcpyNodeToSymbol(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                           std::size_t count, const void* symbol, const void* from, std::size_t bytes,
                                           std::size_t offset, cudaMemcpyKind kind) {
  return add_call(
      node, graph, after, count, cudaGraphNodeTypeMemcpy, __builtin_return_address(0),
      [&](cudaStream_t stream) { return cudaMemcpyToSymbolAsync(symbol, from, bytes, offset, kind, stream); });
}

cudaError_t cudaGraphAddMemcpyNodeFromSymbol(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                             std::size_t count, void* to, const void* symbol, std::size_t bytes,
                                             std::size_t offset, cudaMemcpyKind kind) {
  return add_call(
      node, graph, after, count, cudaGraphNodeTypeMemcpy, __builtin_return_address(0),
      [&](cudaStream_t stream) { return cudaMemcpyFromSymbolAsync(to, symbol, bytes, offset, kind, stream); });
}

cudaError_t cudaGraphAddMemsetNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                   std::size_t count, const cudaMemsetParams* given) {
  return add_call(node, graph, after, count, cudaGraphNodeTypeMemset, __builtin_return_address(0), fill_of(given));
}

cudaError_t cudaGraphAddHostNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                 std::size_t count, const cudaHostNodeParams* given) {
  return add_call(node, graph, after, count, cudaGraphNodeTypeHost, __builtin_return_address(0),
                  host_function_of(given));
}

cudaError_t cudaGraphAddMemAllocNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                     std::size_t count, cudaMemAllocNodeParams* given) {
  return add_call(
      node, graph, after, count, cudaGraphNodeTypeMemAlloc, __builtin_return_address(0), [&](cudaStream_t stream) {
        return given == nullptr ? cudaErrorInvalidValue : cudaMallocAsync(&given->dptr, given->bytesize, stream);
      });
}

cudaError_t cudaGraphAddMemFreeNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                    std::size_t count, void* address) {
  return add_call(node, graph, after, count, cudaGraphNodeTypeMemFree, __builtin_return_address(0),
                  [&](cudaStream_t stream) { return cudaFreeAsync(address, stream); });
}

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                  std::size_t count) {
  return add_node(node, graph, after, count, [](CUgraphNode_st& made) {
    made.work = no_work(cudaGraphNodeTypeEmpty);
    return cudaSuccess;
  });
}

cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                       std::size_t count, cudaGraph_t child) {
  return add_node(node, graph, after, count, [&](CUgraphNode_st& made) {
    std::optional<CUgraph_st> sorted = child != nullptr ? in_order_of_dependencies(*child) : std::nullopt;
    if (!sorted) return cudaErrorInvalidValue;
    made.work = no_work(cudaGraphNodeTypeGraph);
    made.child = std::make_shared<const CUgraph_st>(std::move(*sorted));
    return cudaSuccess;
  });
}

cudaError_t cudaGraphAddNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                             const cudaGraphEdgeData* edges, std::size_t count, cudaGraphNodeParams* given) {
  if (given == nullptr) return remembered(cudaErrorInvalidValue);
  if (edges != nullptr) return not_simulated("data on a graph's edges");
  const auto add = [&, site = __builtin_return_address(0)](const enqueuer& enqueue_in) {
    return add_call(node, graph, after, count, given->type, site, enqueue_in);
  };
  switch (given->type) {
    case cudaGraphNodeTypeKernel:
      return add(kernel_of(&given->kernel));
    case cudaGraphNodeTypeMemcpy:
      return add(copy_of(&given->memcpy.copyParams));
    case cudaGraphNodeTypeMemset:
      return add(fill_of(&given->memset));
    case cudaGraphNodeTypeHost:
      return add(host_function_of(&given->host));
    case cudaGraphNodeTypeEmpty:
      return cudaGraphAddEmptyNode(node, graph, after, count);
    case cudaGraphNodeTypeGraph:
      return cudaGraphAddChildGraphNode(node, graph, after, count, given->graph.graph);
    default:
      return not_simulated("cudaGraphAddNode for the node type number " + std::to_string(given->type));
  }
}

cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                                     const cudaGraphEdgeData* edges, std::size_t count) {
  return runtime_call([&] {
    RETURN_IF_FAILED(check_editable(graph));
    if (edges != nullptr) return not_simulated("data on a graph's edges");
    for (std::size_t i = 0; i < count; ++i) {
      if (from == nullptr || to == nullptr || position_of(*graph, from[i]) == 0 || position_of(*graph, to[i]) == 0)
        return cudaErrorInvalidValue;
    }
    for (std::size_t i = 0; i < count; ++i) to[i]->after.raise(from[i]->branch, position_of(*graph, from[i]));
    return cudaSuccess;
  });
}
