#include "timing/kernels.hpp"

#include <utility>

namespace lockstep::detail {
namespace {

constexpr long long timeout_cycles = 1LL << 33;
constexpr unsigned read_threads = 512;

__global__ void wait_at(volatile gate* entry) {
  const long long arrived = clock64();
  while (entry->open == 0) {
    if (clock64() - arrived > timeout_cycles) {
      entry->timed_out = 1;
      return;
    }
  }
}

__device__ long long global_ns() {
  long long ns = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns));
  return ns;
}

// On some GPUs globaltimer ticks only once a microsecond, so the count starts and ends on a tick.
__global__ void read_clock(clock_reading* reading) {
  constexpr long long duration_ns = 8000;
  long long start = global_ns();
  for (const long long arrived = start; start == arrived;) start = global_ns();
  const long long first_cycle = clock64();
  long long end = start;
  while (end - start < duration_ns) end = global_ns();
  *reading = {clock64() - first_cycle, end - start};
}

// Never launched. It is loaded only to take up code memory, 16 bytes for each instruction.
template <int Instructions>
__global__ void padding(float* value) {
  float x = *value;
#pragma unroll
  for (int i = 0; i < Instructions; ++i) x = x * x + 1;
  *value = x;
}

template <int... Powers>
cudaError_t load_padding(unsigned chosen, std::integer_sequence<int, Powers...>) {
  for (const auto kernel : {padding<(32 << Powers)>...}) {
    cudaFuncAttributes attributes{};
    const cudaError_t code = chosen % 2 == 1 ? cudaFuncGetAttributes(&attributes, kernel) : cudaSuccess;
    if (code != cudaSuccess) return code;
    chosen /= 2;
  }
  return cudaSuccess;
}

// The store never happens. It is there so that the compiler keeps the load.
__global__ void read_zeros(uint4* vectors, std::size_t count) {
  const std::size_t index = std::size_t{blockIdx.x} * read_threads + threadIdx.x;
  if (index >= count) return;
  const uint4 read = vectors[index];
  if ((read.x | read.y | read.z | read.w) != 0) vectors[index] = {};
}

}  // namespace

cudaError_t load_padding_code(unsigned random_bits) {
  return load_padding(random_bits, std::make_integer_sequence<int, 8>{});
}

cudaError_t enqueue_clock_reading(clock_reading* reading, cudaStream_t stream) {
  read_clock<<<1, 1, 0, stream>>>(reading);
  return cudaGetLastError();
}

cudaError_t enqueue_wait_at(gate* entry, cudaStream_t stream) {
  wait_at<<<1, 1, 0, stream>>>(entry);
  return cudaGetLastError();
}

cudaError_t enqueue_read(void* zeros, std::size_t bytes, cudaStream_t stream) {
  const std::size_t count = bytes / sizeof(uint4);
  const auto blocks = static_cast<unsigned>(count / read_threads + 1);
  read_zeros<<<blocks, read_threads, 0, stream>>>(static_cast<uint4*>(zeros), count);
  return cudaGetLastError();
}

}  // namespace lockstep::detail
