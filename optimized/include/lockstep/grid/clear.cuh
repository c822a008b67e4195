// Zeroes a table in scratch. Unlike a memset, a kernel can overlap the programmatic dependent launch that follows it.
#pragma once

#include <cstddef>

#include <lockstep/common/numbers.cuh>
#include <lockstep/simt.cuh>

namespace lockstep::detail {
inline namespace LOCKSTEP_DETAIL_BUILD {

template <class Word>
__global__ void clear_kernel(Word* words, unsigned count) {
  simt::let_next_kernel_start();
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) words[i] = Word{};
}

template <class Table>
status launch_clear(Table* table, cudaStream_t stream, std::size_t tables = 1) {
  static_assert(alignof(Table) >= sizeof(uint4));
  constexpr unsigned threads = 256, words_per_thread = 8;
  const auto words = static_cast<unsigned>(tables * (sizeof(Table) / sizeof(uint4)));
  return simt::launch(clear_kernel<uint4>,
                      {.grid = divide_up(words, threads * words_per_thread), .block = threads, .stream = stream},
                      reinterpret_cast<uint4*>(table), words);
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
