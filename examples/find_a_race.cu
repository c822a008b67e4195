// A kernel of your own, with a race that the simulator finds and replays.
//
//   find_a_race                        reports the race
//   LOCKSTEP_SIM_SEED=7 find_a_race    reports it under another schedule, the same one each time
//   find_a_race --fixed                runs the corrected kernel
#include <cstdio>
#include <string_view>
#include <vector>

constexpr int threads = 128;

// Each item becomes the sum of its block's items up to it.
template <bool Fixed>
__global__ void running_sum(int* data) {
  __shared__ int sums[threads];
  const unsigned self = threadIdx.x;
  int* item = data + blockIdx.x * threads + self;
  sums[self] = *item;
  for (unsigned step = 1; step < threads; step *= 2) {
    __syncthreads();
    const int left = self >= step ? sums[self - step] : 0;
    // Without this barrier a thread overwrites its item while the neighbour has yet to read it.
    if (Fixed) __syncthreads();
    sums[self] += left;
  }
  *item = sums[self];
}

cudaError_t run(bool fixed, std::vector<int>& items) {
  const std::size_t bytes = items.size() * sizeof(int);
  int* data = nullptr;
  cudaMalloc(&data, bytes);
  cudaMemcpy(data, items.data(), bytes, cudaMemcpyHostToDevice);
  (fixed ? running_sum<true> : running_sum<false>)<<<items.size() / threads, threads>>>(data);
  cudaMemcpy(items.data(), data, bytes, cudaMemcpyDeviceToHost);
  cudaFree(data);
  return cudaGetLastError();
}

int main(int argc, char** argv) {
  std::vector<int> items(std::size_t{8} * threads, 1);
  if (const cudaError_t error = run(argc > 1 && std::string_view(argv[1]) == "--fixed", items); error != cudaSuccess) {
    std::fprintf(stderr, "%s\n", cudaGetErrorString(error));
    return 2;
  }
  std::printf("%d ones add up to %d\n", threads, items.back());
  return items.back() == threads ? 0 : 1;
}
