// Rotates each block's items. With an argument it leaves out the barrier.
#include <cstdio>

#include <lockstep/reduce.cuh>
#include <lockstep/simt.cuh>
#include <lockstep/simulator.hpp>

namespace ls = lockstep;

struct storage {
  int items[64];
};

__global__ void rotate(int* data, bool waits) {
  auto& shared = ls::simt::shared<storage>();
  shared.items[threadIdx.x] = static_cast<int>(threadIdx.x);
  if (waits) __syncthreads();
  data[blockIdx.x * 64 + threadIdx.x] = shared.items[(threadIdx.x + 1) % 64];
}

int main(int argc, char** /*argv*/) {
  constexpr int n = 64 * 1000;
  int* data = nullptr;
  cudaMallocManaged(&data, (n + 1) * sizeof(int));
  ls::simulator::set_seed(7);
  ls::simulator::set_schedule(ls::simulator::schedule::reversed);
  const ls::simt::launch_config config{.grid = n / 64, .block = 64, .shared_bytes = sizeof(storage)};
  if (!ls::simt::launch(rotate, config, data, argc == 1).ok()) return 2;
  std::printf("%zu sectors\n", ls::simulator::total(ls::simulator::take_launches()).sectors_written);

  // The library sizes its grid for the device that is set now, and not for one that it has seen before.
  for (const int multiprocessors : {1, 2}) {
    ls::simulator::set_device(
        {.multiprocessors = multiprocessors, .compute_capability = 86, .blocks_per_multiprocessor = 1});
    if (!ls::sum(data, data + n, n).ok()) return 2;
    const unsigned blocks = ls::simulator::take_launches().front().grid.x;
    std::printf("sum %d in %u blocks\n", data[n], blocks);
  }
}
