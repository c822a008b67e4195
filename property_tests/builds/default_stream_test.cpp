// Linked with both builds of default_stream.cu, once in each order. A capture shows which stream a call took.
#include <lockstep/testing.hpp>

cudaError_t sums_on_legacy_stream(const int* input, int* outputs, int n, cudaMemPool_t pool);
cudaError_t sums_on_per_thread_stream(const int* input, int* outputs, int n, cudaMemPool_t pool);

namespace lockstep::testing {
namespace {

constexpr int items = 100'003;

CASE(default_stream, is_that_of_the_calling_file) {
  const buffer<int> input(repeated<int>({1}, items)), outputs(3);
  cudaMemPool_t pool = nullptr;
  check(cudaDeviceGetDefaultMemPool(&pool, 0));
  check(sums_on_legacy_stream(input.data(), outputs.data(), items, pool));
  REQUIRE(outputs.download() == std::vector(3, items));

  outputs.fill(poison);
  const captured_graph graph(cudaStreamPerThread,
                             [&] { check(sums_on_per_thread_stream(input.data(), outputs.data(), items, pool)); });
  REQUIRE(outputs.download() == std::vector(3, poisoned<int>()));
  graph.replay();
  REQUIRE(outputs.download() == std::vector(3, items));

  // CUDA refuses work on the legacy stream while a stream that synchronises with it is being captured.
  check(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeRelaxed));
  const cudaError_t on_legacy = sums_on_legacy_stream(input.data(), outputs.data(), items, pool);
  cudaGraph_t invalidated = nullptr;
  cudaStreamEndCapture(cudaStreamPerThread, &invalidated);
  cudaGetLastError();
  REQUIRE(on_legacy == cudaErrorStreamCaptureImplicit);
}

}  // namespace
}  // namespace lockstep::testing
