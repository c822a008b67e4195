#include <algorithm>

#include <lockstep/simt.cuh>

#include "abuse/device.hpp"

namespace lockstep::abuse {
namespace {

__global__ void compare_kernel(batch calls, unsigned* first_wrong) {
  for (int call = 0; call < calls.size; ++call) {
    const comparison output = calls.outputs[call];
    for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < output.words; i += gridDim.x * blockDim.x) {
      if (output.got[i] != (output.expected != nullptr ? output.expected[i] : poison)) atomicMin(first_wrong + call, i);
      output.got[i] = poison;
    }
  }
}

__global__ void occupy_kernel(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) simt::pause();
}

}  // namespace

void compare_and_poison(const batch& calls, unsigned* first_wrong, cudaStream_t stream) {
  unsigned most_words = 0;
  for (int call = 0; call < calls.size; ++call) most_words = std::max(most_words, calls.outputs[call].words);
  check(simt::launch(compare_kernel, {.grid = std::min(most_words / 1024 + 1, 1024U), .block = 256, .stream = stream},
                     calls, first_wrong));
}

void occupy(unsigned blocks, unsigned threads, std::size_t shared_bytes, long long cycles, cudaStream_t stream) {
  check(simt::launch(occupy_kernel, {.grid = blocks, .block = threads, .shared_bytes = shared_bytes, .stream = stream},
                     cycles));
}

}  // namespace lockstep::abuse
