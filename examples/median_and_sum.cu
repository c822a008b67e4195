// Sorts and sums readings whose number is known only on the device. Nothing returns to the host until the end.
#include <cstdio>
#include <cstdlib>

#include <lockstep/lockstep.cuh>

namespace ls = lockstep;

namespace {

void check(ls::status result) {
  if (result.ok()) return;
  std::fprintf(stderr, "%s\n", result.message());
  std::exit(1);
}

// Keeps the odd numbers below `candidates`, in any order.
__global__ void keep_odd(int candidates, float* readings, int* count) {
  const auto i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < candidates && i % 2 == 1) readings[atomicAdd(count, 1)] = static_cast<float>(i);
}

}  // namespace

int main() {
  constexpr int capacity = 20'002;
  cudaStream_t stream = nullptr;
  float* readings = nullptr;
  double* total = nullptr;
  int* count = nullptr;
  check(cudaStreamCreate(&stream));
  check(cudaMallocManaged(&readings, capacity * sizeof(float)));
  check(cudaMallocManaged(&total, sizeof(double)));
  check(cudaMallocManaged(&count, sizeof(int)));
  *count = 0;

  check(ls::simt::launch(keep_odd, {.grid = capacity / 256 + 1, .block = 256, .stream = stream}, capacity, readings,
                         count));
  const ls::deferred n{count, capacity};
  check(ls::sort_keys(readings, readings, n, stream, ls::descending));
  check(ls::sum(readings, total, n, stream, ls::determinism::gpu_to_gpu));

  check(cudaStreamSynchronize(stream));
  std::printf("%d readings, largest %.0f, median %.0f, sum %.0f\n", *count, double{readings[0]},
              double{readings[*count / 2]}, *total);
}
