// The runtime's calls that change the nodes of a graph, or of one that has been instantiated.
#include "cudart/node_work.hpp"
#include "cudart/registry.hpp"
#include "interpreter/executor.hpp"

namespace lockstep::detail::engine {
namespace {

cudaError_t change_node(CUgraphNode_st* node, cudaGraphNodeType type, const void* site, const enqueuer& enqueue_in) {
  return runtime_call([&] {
    if (node == nullptr || node->work->type != type) return cudaErrorInvalidValue;
    return set_work(*node, type, site, enqueue_in);
  });
}

// Null if the graph was not instantiated with that node.
CUgraphNode_st* node_in(cudaGraphExec_t executable, cudaGraphNode_t node) {
  if (executable == nullptr) return nullptr;
  const auto found = std::ranges::find(executable->graph.nodes, node, &CUgraphNode_st::original);
  return found != executable->graph.nodes.end() ? &*found : nullptr;
}

bool have_same_edges(const CUgraphNode_st& one, const CUgraphNode_st& other) {
  for (std::size_t branch = 0; branch < std::max(one.after.size(), other.after.size()); ++branch) {
    if (one.after.of(branch) != other.after.of(branch)) return false;
  }
  return one.branch == other.branch;
}

}  // namespace
}  // namespace lockstep::detail::engine

using namespace lockstep::detail::engine;

cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t node, cudaKernelNodeParams* found) {
  return runtime_call([&] {
    if (node == nullptr || found == nullptr || node->work->type != cudaGraphNodeTypeKernel)
      return cudaErrorInvalidValue;
    const auto& header = *static_cast<const lockstep::detail::ptx::launch_header*>(node->work->arguments.get());
    node->argument_bytes.assign(header.parameters(), header.parameters() + header.code->parameter_bytes);
    node->arguments.clear();
    for (const auto& each : header.code->parameters)
      node->arguments.push_back(node->argument_bytes.data() + each.begin);
    *found = {const_cast<void*>(host_function_for(*header.code)), node->work->config.grid, node->work->config.block,
              static_cast<unsigned>(header.dynamic_shared_bytes), node->arguments.data(),  nullptr};
    return cudaSuccess;
  });
}

cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node, const cudaKernelNodeParams* given) {
  return change_node(node, cudaGraphNodeTypeKernel, __builtin_return_address(0), kernel_of(given));
}

cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaKernelNodeParams* given) {
  return change_node(node_in(executable, node), cudaGraphNodeTypeKernel, __builtin_return_address(0), kernel_of(given));
}

cudaError_t cudaGraphMemcpyNodeSetParams(cudaGraphNode_t node, const cudaMemcpy3DParms* given) {
  return change_node(node, cudaGraphNodeTypeMemcpy, __builtin_return_address(0), copy_of(given));
}

cudaError_t cudaGraphExecMemcpyNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaMemcpy3DParms* given) {
  return change_node(node_in(executable, node), cudaGraphNodeTypeMemcpy, __builtin_return_address(0), copy_of(given));
}

cudaError_t cudaGraphMemcpyNodeSetParams1D(cudaGraphNode_t node, void* to, const void* from, std::size_t bytes,
                                           cudaMemcpyKind kind) {
  return change_node(node, cudaGraphNodeTypeMemcpy, __builtin_return_address(0), copy_of(to, from, bytes, kind));
}

cudaError_t cudaGraphExecMemcpyNodeSetParams1D(cudaGraphExec_t executable, cudaGraphNode_t node, void* to,
                                               const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  return change_node(node_in(executable, node), cudaGraphNodeTypeMemcpy, __builtin_return_address(0),
                     copy_of(to, from, bytes, kind));
}

cudaError_t cudaGraphMemsetNodeSetParams(cudaGraphNode_t node, const cudaMemsetParams* given) {
  return change_node(node, cudaGraphNodeTypeMemset, __builtin_return_address(0), fill_of(given));
}

cudaError_t cudaGraphExecMemsetNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaMemsetParams* given) {
  return change_node(node_in(executable, node), cudaGraphNodeTypeMemset, __builtin_return_address(0), fill_of(given));
}

cudaError_t cudaGraphHostNodeSetParams(cudaGraphNode_t node, const cudaHostNodeParams* given) {
  return change_node(node, cudaGraphNodeTypeHost, __builtin_return_address(0), host_function_of(given));
}

cudaError_t cudaGraphExecHostNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                           const cudaHostNodeParams* given) {
  return change_node(node_in(executable, node), cudaGraphNodeTypeHost, __builtin_return_address(0),
                     host_function_of(given));
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph, cudaGraphExecUpdateResultInfo* result) {
  return runtime_call([&] {
    if (executable == nullptr || graph == nullptr || result == nullptr) return cudaErrorInvalidValue;
    std::optional<CUgraph_st> sorted = in_order_of_dependencies(*graph);
    const auto type_of = [](const CUgraphNode_st& node) { return node.work->type; };
    *result = {};
    if (!sorted || !std::ranges::equal(sorted->nodes, executable->graph.nodes, have_same_edges)) {
      result->result = cudaGraphExecUpdateErrorTopologyChanged;
    } else if (!std::ranges::equal(sorted->nodes, executable->graph.nodes, {}, type_of, type_of)) {
      result->result = cudaGraphExecUpdateErrorNodeTypeChanged;
    } else {
      for (std::size_t i = 0; i < sorted->nodes.size(); ++i)
        sorted->nodes[i].original = executable->graph.nodes[i].original;
      executable->graph = std::move(*sorted);
      return cudaSuccess;
    }
    return cudaErrorGraphExecUpdateFailure;
  });
}
