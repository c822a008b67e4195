// A program written for CUB's two-phase calls. Only its include and the namespace differ.
#include <cstdio>
#include <cstdlib>

#include <lockstep/cub.cuh>  // was <cub/cub.cuh>

namespace cub = lockstep_cub;

namespace {

void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(error));
  std::exit(1);
}

}  // namespace

int main() {
  constexpr int n = 1000;
  int *input = nullptr, *total = nullptr;
  check(cudaMallocManaged(&input, n * sizeof(int)));
  check(cudaMallocManaged(&total, sizeof(int)));
  for (int i = 0; i < n; ++i) input[i] = i + 1;

  void* storage = nullptr;
  std::size_t bytes = 0;
  check(cub::DeviceReduce::Sum(storage, bytes, input, total, n));
  check(cudaMalloc(&storage, bytes));
  check(cub::DeviceReduce::Sum(storage, bytes, input, total, n));

  check(cudaDeviceSynchronize());
  std::printf("sum %d\n", *total);
}
