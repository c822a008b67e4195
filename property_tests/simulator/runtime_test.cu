// The runtime's calls. These tests also run on a GPU, which is what shows that their expectations are CUDA's.
#include <thread>

#include "support.cuh"

namespace {

__global__ void append_digit(int* number, int digit) { *number = *number * 10 + digit; }

__global__ void add_words(int* sum, const int* first, const int* second) { *sum = *first + *second; }

__global__ void append_after_wait(int* number, int digit) {
  simt::let_next_kernel_start();
  if (threadIdx.x == 0) simt::wait_for_previous_kernel();
  __syncthreads();
  if (threadIdx.x == 33) *number = *number * 10 + digit;
}

__global__ void wait_for_host(const volatile int* flag) {
  for (const long long start = clock64(); *flag == 0 && clock64() - start < 4'000'000'000;) simt::pause();
}

void append(const buffer<int>& number, int digit, cudaStream_t in) {
  require(simt::launch(append_digit, {.stream = in}, number.get(), digit));
}

void order_after(cudaStream_t later, cudaStream_t earlier) {
  cudaEvent_t event = nullptr;
  require(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  require(cudaEventRecord(event, earlier));
  require(cudaStreamWaitEvent(later, event));
  require(cudaEventDestroy(event));
}

cudaError_t end_capture(cudaStream_t capturing) {
  cudaGraph_t graph = nullptr;
  const cudaError_t code = cudaStreamEndCapture(capturing, &graph);
  if (graph != nullptr) cudaGraphDestroy(graph);
  cudaGetLastError();
  return code;
}

TEST(runtime, events_and_the_default_stream_order_work) {
  const buffer<int> number(1);
  const stream blocking(cudaStreamDefault), free;
  append(number, 1, blocking);
  append(number, 2, nullptr);
  append(number, 3, blocking);
  order_after(free, blocking);
  append(number, 4, free);
  require(cudaStreamSynchronize(free));
  append(number, 5, cudaStreamPerThread);
  EXPECT_EQ(number.read().front(), 12345);
}

TEST(runtime, a_chain_of_dependent_launches_keeps_its_order) {
  const buffer<int> number(1);
  for (int digit = 1; digit <= 6; ++digit) {
    require(simt::launch(append_after_wait, {.block = 64, .dependent = true}, number.get(), digit));
  }
  EXPECT_EQ(number.read().front(), 123456);
}

TEST(runtime, a_stream_goes_on_while_another_waits_for_the_host) {
  const buffer<int> number(1);
  const stream held, free;
  append(number, 4, free);  // CUDA loads a kernel at its first launch, which waits for the others
  int* flag = nullptr;
  require(cudaMallocHost(&flag, sizeof(int)));
  *flag = 0;
  require(simt::launch(wait_for_host, {.stream = held}, flag));
  append(number, 2, free);
  require(cudaStreamSynchronize(free));
  EXPECT_EQ(cudaStreamQuery(held), cudaErrorNotReady);
  *flag = 1;
  while (cudaStreamQuery(held) == cudaErrorNotReady) {
  }
  EXPECT_EQ(number.read().front(), 42);
  require(cudaFreeHost(flag));
}

TEST(runtime, pageable_memory_is_free_when_a_copy_returns) {
  const buffer<int> number(1);
  const stream in;
  int value = 4;
  require(cudaMemcpyAsync(number.get(), &value, sizeof(int), cudaMemcpyHostToDevice, in));
  value = 0;
  append(number, 2, in);
  require(cudaMemcpyAsync(&value, number.get(), sizeof(int), cudaMemcpyDefault, in));
  EXPECT_EQ(value, 42);
}

TEST(runtime, a_host_function_runs_in_stream_order) {
  const stream in;
  int* number = nullptr;
  require(cudaMallocHost(&number, sizeof(int)));
  *number = 0;
  require(simt::launch(append_digit, {.stream = in}, number, 4));
  require(cudaLaunchHostFunc(in, [](void* word) { *static_cast<int*>(word) += 1; }, number));
  require(simt::launch(append_digit, {.stream = in}, number, 2));
  require(cudaStreamSynchronize(in));
  EXPECT_EQ(*number, 52);
  require(cudaFreeHost(number));
}

TEST(runtime, a_graph_with_a_fork_and_an_allocation_replays) {
  const buffer<int> number(1), sum(1);
  const stream main, side;
  require(cudaStreamBeginCapture(main, cudaStreamCaptureModeGlobal));
  int* scratch = nullptr;
  require(cudaMallocAsync(&scratch, sizeof(int), main));
  order_after(side, main);
  require(cudaMemsetAsync(scratch, 1, sizeof(int), side));
  append(number, 7, main);
  order_after(main, side);
  require(simt::launch(add_words, {.stream = main}, sum.get(), number.get(), scratch));
  require(cudaFreeAsync(scratch, main));
  cudaGraph_t graph = nullptr;
  require(cudaStreamEndCapture(main, &graph));
  EXPECT_EQ(number.read().front(), 0);

  std::size_t count = 0;
  require(cudaGraphGetNodes(graph, nullptr, &count));
  std::vector<cudaGraphNode_t> nodes(count);
  require(cudaGraphGetNodes(graph, nodes.data(), &count));
  std::vector<cudaGraphNodeType> types(count);
  for (std::size_t i = 0; i < count; ++i) require(cudaGraphNodeGetType(nodes[i], &types[i]));
  std::ranges::sort(types);
  EXPECT_EQ(types, (std::vector{cudaGraphNodeTypeKernel, cudaGraphNodeTypeKernel, cudaGraphNodeTypeMemset,
                                cudaGraphNodeTypeMemAlloc, cudaGraphNodeTypeMemFree}));

  cudaGraphExec_t executable = nullptr;
  require(cudaGraphInstantiate(&executable, graph));
  require(cudaGraphDestroy(graph));
  for (cudaStream_t in : std::initializer_list<cudaStream_t>{main, side, main})
    require(cudaGraphLaunch(executable, in));
  EXPECT_EQ(sum.read().front(), 777 + 0x01010101);
  require(cudaGraphExecDestroy(executable));
}

TEST(runtime, a_capture_forbids_allocation_unless_the_thread_is_relaxed) {
  const stream in;
  void* memory = nullptr;
  require(cudaStreamBeginCapture(in, cudaStreamCaptureModeGlobal));
  EXPECT_EQ(cudaMalloc(&memory, 4), cudaErrorStreamCaptureUnsupported);
  EXPECT_EQ(end_capture(in), cudaErrorStreamCaptureInvalidated);

  require(cudaStreamBeginCapture(in, cudaStreamCaptureModeGlobal));
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  require(cudaThreadExchangeStreamCaptureMode(&mode));
  EXPECT_EQ(cudaMalloc(&memory, 4), cudaSuccess);
  require(cudaThreadExchangeStreamCaptureMode(&mode));
  EXPECT_EQ(end_capture(in), cudaSuccess);
  require(cudaFree(memory));
}

TEST(runtime, only_a_global_capture_binds_other_threads) {
  const stream in;
  for (const cudaStreamCaptureMode mode : {cudaStreamCaptureModeGlobal, cudaStreamCaptureModeThreadLocal}) {
    void* memory = nullptr;
    cudaError_t code = cudaSuccess;
    require(cudaStreamBeginCapture(in, mode));
    std::thread([&] { code = cudaMalloc(&memory, 4); }).join();
    end_capture(in);
    EXPECT_EQ(code, mode == cudaStreamCaptureModeGlobal ? cudaErrorStreamCaptureUnsupported : cudaSuccess);
    require(cudaFree(memory));
  }
}

TEST(runtime, a_capture_refuses_waits_loose_ends_and_the_legacy_stream) {
  const buffer<int> number(1);
  const stream in(cudaStreamDefault), side;
  require(cudaStreamBeginCapture(in, cudaStreamCaptureModeRelaxed));
  EXPECT_EQ(cudaStreamSynchronize(in), cudaErrorStreamCaptureUnsupported);
  EXPECT_EQ(end_capture(in), cudaErrorStreamCaptureInvalidated);

  require(cudaStreamBeginCapture(in, cudaStreamCaptureModeRelaxed));
  EXPECT_EQ(cudaMemsetAsync(number.get(), 0, sizeof(int)), cudaErrorStreamCaptureImplicit);
  EXPECT_EQ(end_capture(in), cudaErrorStreamCaptureInvalidated);

  require(cudaStreamBeginCapture(in, cudaStreamCaptureModeRelaxed));
  order_after(side, in);
  append(number, 1, side);
  EXPECT_EQ(end_capture(in), cudaErrorStreamCaptureUnjoined);
}

TEST(runtime, a_pool_keeps_memory_up_to_its_threshold) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, 0};
  cudaMemPool_t pool = nullptr;
  require(cudaMemPoolCreate(&pool, &properties));
  const auto attribute = [&](cudaMemPoolAttr which) {
    std::uint64_t value = 0;
    require(cudaMemPoolGetAttribute(pool, which, &value));
    return value;
  };
  for (std::uint64_t threshold : {std::uint64_t{0}, ~std::uint64_t{0}}) {
    require(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold));
    void* memory = nullptr;
    require(cudaMallocFromPoolAsync(&memory, 4096, pool, nullptr));
    EXPECT_EQ(attribute(cudaMemPoolAttrUsedMemCurrent), 4096U);
    require(cudaFreeAsync(memory, nullptr));
    require(cudaStreamSynchronize(nullptr));
    EXPECT_EQ(attribute(cudaMemPoolAttrUsedMemCurrent), 0U);
    EXPECT_EQ(attribute(cudaMemPoolAttrReservedMemCurrent) != 0, threshold != 0);
  }
  require(cudaMemPoolDestroy(pool));
}

TEST(runtime, errors_are_returned_and_kept_until_read) {
  const buffer<int> small(4);
  std::vector<int> on_host(8);
  void* memory = nullptr;
  EXPECT_EQ(cudaMemcpy(small.get(), on_host.data(), 8 * sizeof(int), cudaMemcpyHostToDevice), cudaErrorInvalidValue);
  EXPECT_EQ(cudaFree(small.get() + 1), cudaErrorInvalidValue);
  EXPECT_EQ(cudaSetDevice(99), cudaErrorInvalidDevice);
  EXPECT_EQ(cudaMalloc(&memory, std::size_t{1} << 45), cudaErrorMemoryAllocation);
  EXPECT_STREQ(cudaGetErrorString(cudaPeekAtLastError()), "out of memory");
  EXPECT_STREQ(cudaGetErrorName(cudaGetLastError()), "cudaErrorMemoryAllocation");
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
}

TEST(runtime, host_threads_work_side_by_side) {
  std::vector<int> results(4);
  std::vector<std::jthread> threads;
  threads.reserve(results.size());
  for (int& result : results) {
    threads.emplace_back([&result] {
      const buffer<int> number(1);
      const stream in;
      for (int round = 0; round < 200; ++round) {
        require(cudaMemsetAsync(number.get(), 0, sizeof(int), in));
        for (const int digit : {1, 2, 3}) append(number, digit, in);
        require(cudaStreamSynchronize(in));
      }
      result = number.read().front();
    });
  }
  threads.clear();
  EXPECT_EQ(results, std::vector(4, 123));
}

}  // namespace
