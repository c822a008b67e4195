// Bins Gaussian splats into screen tiles, nearest first, as a rasteriser does for every frame. How many pairs of a
// splat and a tile there are is known only on the device, and yet the whole frame is one graph.
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include <lockstep/lockstep.cuh>

namespace ls = lockstep;

namespace {

constexpr int tiles_across = 128, splat_count = 5000, capacity = 30'000;
// A key is a tile's number above the bits of a positive depth.
constexpr int key_bits = 14 + 32;

// It covers the square of tiles that starts at (x, y).
struct splat {
  int x, y, side;
  float depth;
};

struct tiles_covered {
  __device__ int operator()(const splat& each) const { return each.side * each.side; }
};

// `ends` is the inclusive sum of the splats' tile counts. Pairs beyond the capacity are dropped.
__global__ void expand(const splat* splats, const int* ends, std::uint64_t* keys, int* owners) {
  const auto i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i >= splat_count) return;
  const splat each = splats[i];
  const int count = tiles_covered{}(each), first = ends[i] - count;
  for (int k = 0; k < count && first + k < capacity; ++k) {
    const int tile = (each.y + k / each.side) * tiles_across + each.x + k % each.side;
    keys[first + k] = static_cast<std::uint64_t>(tile) << 32 | __float_as_uint(each.depth);
    owners[first + k] = i;
  }
}

void check(ls::status result) {
  if (result.ok()) return;
  std::fprintf(stderr, "%s\n", result.message());
  std::exit(1);
}

template <class T>
T* allocate(int count) {
  T* items = nullptr;
  check(cudaMallocManaged(&items, count * sizeof(T)));
  return items;
}

}  // namespace

int main() {
  auto* splats = allocate<splat>(splat_count);
  auto* keys = allocate<std::uint64_t>(capacity);
  int *ends = allocate<int>(splat_count), *owners = allocate<int>(capacity), *overflow = allocate<int>(1);
  const int* pairs = ends + splat_count - 1;
  cudaStream_t stream = nullptr;
  check(cudaStreamCreate(&stream));

  cudaGraph_t graph = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  check(ls::fill(overflow, 1, 0, stream));
  check(ls::transform(splats, ends, splat_count, tiles_covered{}, stream));
  check(ls::inclusive_sum(ends, ends, splat_count, stream));
  check(ls::simt::launch(expand, {.grid = splat_count / 256 + 1, .block = 256, .stream = stream}, splats, ends, keys,
                         owners));
  check(ls::sort_pairs(keys, keys, owners, owners, ls::deferred{pairs, capacity, overflow}, ls::bits{0, key_bits},
                       stream));
  check(cudaStreamEndCapture(stream, &graph));
  cudaGraphExec_t frame = nullptr;
  check(cudaGraphInstantiate(&frame, graph, 0));

  // The camera comes closer, and the splats grow.
  for (int side = 1; side <= 3; ++side) {
    for (int i = 0; i < splat_count; ++i) splats[i] = {i % 50, i / 50 % 50, side, static_cast<float>(splat_count - i)};
    check(cudaGraphLaunch(frame, stream));
    check(cudaStreamSynchronize(stream));
    if (*overflow != 0) {
      std::printf("%d pairs overflow the capacity of %d\n", *pairs, capacity);
    } else {
      std::printf("%d pairs, and splat %d is nearest in the first tile\n", *pairs, owners[0]);
    }
  }
}
