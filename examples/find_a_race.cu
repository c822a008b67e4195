// A kernel of your own, with a race that the simulator finds and replays.
//
//   find_a_race                        reports the race
//   LOCKSTEP_SIM_SEED=7 find_a_race    reports it under another schedule, the same one each time
//   find_a_race --fixed                runs the corrected kernel
#include <cstdio>
#include <string_view>
#include <vector>

#include <lockstep/simt.cuh>

namespace ls = lockstep;

constexpr int threads = 128;

struct tile {
  int items[threads];
};

// Each item becomes the sum of its block's items up to it.
template <bool Fixed>
__global__ void running_sum(int* data) {
  auto& shared = ls::simt::shared<tile>();
  const unsigned self = threadIdx.x;
  int* item = data + blockIdx.x * threads + self;
  shared.items[self] = *item;
  for (unsigned step = 1; step < threads; step *= 2) {
    __syncthreads();
    const int left = self >= step ? shared.items[self - step] : 0;
    // Without this barrier a thread overwrites its item while the neighbour has yet to read it.
    if (Fixed) __syncthreads();
    shared.items[self] += left;
  }
  *item = shared.items[self];
}

ls::status run(bool fixed, std::vector<int>& items) {
  const std::size_t bytes = items.size() * sizeof(int);
  int* data = nullptr;
  if (const ls::status status = cudaMalloc(&data, bytes); !status.ok()) return status;
  ls::status status = cudaMemcpy(data, items.data(), bytes, cudaMemcpyHostToDevice);
  const ls::simt::launch_config config{
      .grid = static_cast<unsigned>(items.size() / threads), .block = threads, .shared_bytes = sizeof(tile)};
  if (status.ok()) status = ls::simt::launch(fixed ? running_sum<true> : running_sum<false>, config, data);
  if (status.ok()) status = cudaMemcpy(items.data(), data, bytes, cudaMemcpyDeviceToHost);
  cudaFree(data);
  return status;
}

int main(int argc, char** argv) {
  std::vector<int> items(std::size_t{8} * threads, 1);
  if (const ls::status status = run(argc > 1 && std::string_view(argv[1]) == "--fixed", items); !status.ok()) {
    std::fprintf(stderr, "%s\n", status.message());
    return 2;
  }
  std::printf("%d ones add up to %d\n", threads, items.back());
  return items.back() == threads ? 0 : 1;
}
