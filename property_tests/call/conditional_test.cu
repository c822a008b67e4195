// Calls with default scratch in the body of a conditional graph node, where CUDA allows no allocation node.
#include <algorithm>
#include <chrono>
#include <thread>

#include <lockstep/reduce.cuh>
#include <lockstep/scan.cuh>
#include <lockstep/sort.cuh>
#include <lockstep/testing.hpp>

namespace lockstep::testing {
namespace {

__global__ void count_down(int* rounds, cudaGraphConditionalHandle again) {
  cudaGraphSetConditional(again, --*rounds > 0 ? 1 : 0);
}

cudaConditionalNodeParams add_conditional(cudaGraph_t graph, cudaGraphConditionalNodeType type, unsigned initial,
                                          cudaGraphNode_t& node) {
  cudaGraphNodeParams added{cudaGraphNodeTypeConditional};
  check(cudaGraphConditionalHandleCreate(&added.conditional.handle, graph, initial, cudaGraphCondAssignDefault));
  added.conditional.type = type;
  added.conditional.size = 1;
  check(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &added));
  return added.conditional;
}

// Runs what `enqueue` captures while *rounds counts down to 0. Only the executable is left, to keep the scratch alive.
template <class Enqueue>
cudaGraphExec_t make_loop(int* rounds, cudaStream_t stream, Enqueue enqueue) {
  cudaGraph_t graph = nullptr, body = nullptr;
  check(cudaGraphCreate(&graph, 0));
  cudaGraphNode_t node = nullptr;
  const cudaConditionalNodeParams loop = add_conditional(graph, cudaGraphCondTypeWhile, 1, node);
  check(cudaStreamBeginCaptureToGraph(stream, loop.phGraph_out[0], nullptr, nullptr, 0, cudaStreamCaptureModeGlobal));
  enqueue();
  count_down<<<1, 1, 0, stream>>>(rounds, loop.handle);
  check(cudaStreamEndCapture(stream, &body));
  cudaGraphExec_t executable = nullptr;
  check(cudaGraphInstantiate(&executable, graph, 0));
  check(cudaGraphDestroy(graph));
  return executable;
}

// What this process holds of the device's memory for graphs. The device's free memory changes with other processes.
std::int64_t bytes_held_for_graphs() {
  check(cudaDeviceSynchronize());
  cudaMemPool_t pool = nullptr;
  check(detail::graph_scratch::find_pool(0, pool));
  std::int64_t bytes = 0;
  check(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReservedMemCurrent, &bytes));
  return bytes;
}

CASE(conditional_body, takes_calls_with_default_scratch) {
  if (is_simulated()) skip("the simulator has no conditional nodes");
  constexpr unsigned n = 5'000'003;
  const buffer<unsigned> data(std::vector(n, 1U)), total;
  const buffer<int> rounds(std::vector{2});
  const owned_stream stream;
  const cudaGraphExec_t loop = make_loop(rounds.data(), stream, [&] {
    check(lockstep::sum(data.data(), total.data(), n, stream));
    check(lockstep::inclusive_sum(data.data(), data.data(), n, stream));
    check(lockstep::sort_keys(data.data(), data.data(), n, stream));
  });
  check(cudaGetLastError());
  check(cudaGraphLaunch(loop, stream));

  std::vector<unsigned> expected(n);
  for (unsigned i = 0, sum = 0; i < n; ++i) expected[i] = sum += i + 1;
  REQUIRE(total.value() == expected.back());
  std::ranges::sort(expected);
  REQUIRE(data.download() == expected);
  check(cudaGraphExecDestroy(loop));
}

CASE(conditional_node, may_come_before_a_captured_call) {
  if (is_simulated()) skip("the simulator has no conditional nodes");
  constexpr int n = 5'000'003;
  const buffer<int> ones(std::vector(n, 1));
  const owned_stream stream;
  const captured_graph graph(stream, [&] {
    cudaStreamCaptureStatus capture{};
    cudaGraph_t captured = nullptr;
    check(cudaStreamGetCaptureInfo(stream, &capture, nullptr, &captured));
    cudaGraphNode_t node = nullptr;
    add_conditional(captured, cudaGraphCondTypeIf, 0, node);
    check(cudaStreamUpdateCaptureDependencies(stream, &node, nullptr, 1));
    check(lockstep::inclusive_sum(ones.data(), ones.data(), n, stream));
  });
  graph.replay();
  REQUIRE(ones.download().back() == n);
}

CASE(conditional_body, keeps_its_scratch_as_long_as_the_executable) {
  if (is_simulated()) skip("the simulator has no conditional nodes");
  constexpr std::int64_t bytes = 1 << 30;
  const buffer<int> rounds(std::vector{1});
  const owned_stream stream;
  const auto call_with = [&](std::size_t needed) {
    const detail::settings call{.stream = stream};
    check(detail::scratch_lease(call).acquire(needed, {}, {}));
  };
  // CUDA runs a user object's destructor in a thread of its own, at some later time.
  const auto is_freed_within = [&](int attempts) {
    for (; attempts > 0; --attempts) {
      call_with(0);
      if (bytes_held_for_graphs() < bytes / 2) return true;
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    return false;
  };
  const cudaGraphExec_t loop = make_loop(rounds.data(), stream, [&] { call_with(bytes); });
  REQUIRE(!is_freed_within(10));
  check(cudaGraphExecDestroy(loop));
  REQUIRE(is_freed_within(1000));
}

}  // namespace
}  // namespace lockstep::testing
