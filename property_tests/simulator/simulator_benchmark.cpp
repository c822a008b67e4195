// How fast the simulator runs, in items a second of CPU time, with all its checks and counters on.
#include <benchmark/benchmark.h>

#include <lockstep/reduce.cuh>

namespace {

namespace ls = lockstep;

template <class Call>
void run(benchmark::State& state, Call call) {
  const std::int64_t items = state.range(0);
  int* memory = nullptr;
  ls::status status = cudaMalloc(&memory, sizeof(int) * static_cast<std::size_t>(items + 1));
  for ([[maybe_unused]] const auto iteration : state) {
    if (status.ok()) status = call(memory, items);
    if (status.ok()) status = cudaDeviceSynchronize();
  }
  if (!status.ok()) state.SkipWithError(status.message());
  state.SetItemsProcessed(state.iterations() * items);
  cudaFree(memory);
}

void sum_i32(benchmark::State& state) {
  run(state, [](int* memory, std::int64_t items) { return ls::sum(memory, memory + items, items); });
}

// The inner loop of a radix sort: per item, one match, two __syncwarps and about three shared accesses.
__global__ void rank_by_match(int* items) {
  auto& counts = ls::simt::shared<int[8][32]>()[threadIdx.x / 32];
  const unsigned lane = threadIdx.x % 32;
  counts[lane] = 0;
  for (unsigned round = 0; round < 16; ++round) {
    const unsigned i = (blockIdx.x * 16 + round) * blockDim.x + threadIdx.x;
    const unsigned digit = i * i * 2654435761U >> 27;
    const unsigned peers = __match_any_sync(~0U, digit);
    __syncwarp();
    const int before = counts[digit];
    __syncwarp();
    if (peers >> lane == 1) counts[digit] += __popc(peers);
    items[i] = before + __popc(peers << (31 - lane));
  }
}

void ranking(benchmark::State& state) {
  run(state, [](int* memory, std::int64_t items) {
    return ls::simt::launch(rank_by_match, {static_cast<unsigned>(items / 4096), 256, 1024}, memory);
  });
}

BENCHMARK(sum_i32)->RangeMultiplier(8)->Range(1 << 13, 1 << 22)->Unit(benchmark::kMillisecond);
BENCHMARK(ranking)->Arg(1 << 18)->Unit(benchmark::kMillisecond);

}  // namespace

BENCHMARK_MAIN();
