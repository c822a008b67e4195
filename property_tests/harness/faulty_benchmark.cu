// Benchmarks with right and faulty kernels, which simulated_benchmark_test.py has the simulator check.
#include <lockstep/harness/benchmark.hpp>
#include <lockstep/harness/workloads.hpp>

#include <unistd.h>

#include <cstdlib>

namespace lockstep::test {
namespace {

struct copy_row {
  const int* input;
  int* output;
  int n;
  std::string fault;
};

// With a stride of 8, every lane of a warp has a sector to itself.
__global__ void copy(const int* input, int* output, int n, int stride) {
  for (int turn = 0; turn < stride; ++turn) {
    const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x) * stride + turn;
    if (i < n) output[i] = input[i];
  }
}

// The race changes no output, so only the simulator can see it.
__global__ void copy_with_race(const int* input, int* output) {
  __shared__ volatile unsigned latest;
  latest = threadIdx.x;
  output[threadIdx.x] = latest < 256 ? input[threadIdx.x] : 0;
}

harness::trial set_up_copy(harness::workspace& memory, const harness::point& at, copy_row& row) {
  row.n = static_cast<int>(at.number("Items"));
  row.fault = at.text("Fault");
  if (row.fault == "skips") throw harness::skip_row("not today");
  int* input = memory.buffer<int>("input", row.n);
  harness::fill_like_cub(input, row.n, 0.544, 1, memory.stream());
  row.input = input;
  row.output = memory.buffer<int>("output", row.n);
  return harness::expecting(memory, row.output, memory.download(input, row.n));
}

void launch_suspect(const copy_row& row, const harness::launch_context& on) {
  if (row.fault == "crashes") std::abort();
  while (row.fault == "hangs") pause();
  if (row.fault == "races") return copy_with_race<<<1, 256, 0, on.stream>>>(row.input, row.output);
  const int n = row.fault == "overruns" ? row.n + 1 : row.fault == "stops short" ? row.n - 1 : row.n;
  copy<<<n / 256 + 1, row.fault == "too wide" ? 2048 : 32, 0, on.stream>>>(row.input, row.output, n, 8);
}

cudaError_t copy_through_scratch(const copy_row& row, void* scratch, std::size_t& bytes, cudaStream_t stream) {
  bytes = row.n * sizeof(int);
  if (scratch == nullptr) return cudaSuccess;
  copy<<<row.n / 256 + 1, 256, 0, stream>>>(row.input, static_cast<int*>(scratch), row.n, 1);
  copy<<<row.n / 256 + 1, 256, 0, stream>>>(static_cast<int*>(scratch), row.output, row.n, 1);
  return cudaGetLastError();
}

const harness::benchmark_registration copies{
    {.name = "copy",
     .axes = {{"Fault", {"none"}}, {"Items", {"256", "2^30"}}},
     .work = [](auto& at) { return harness::work{.bytes = 8 * at.number("Items")}; }},
    set_up_copy,
    {{"suspect", launch_suspect}, {"staged", copy_through_scratch}}};

}  // namespace
}  // namespace lockstep::test
