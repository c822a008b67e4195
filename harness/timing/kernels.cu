#include "timing/kernels.hpp"

#include <lockstep/harness/trial.hpp>

#include <utility>

namespace lockstep::detail {
namespace {

constexpr long long patience_cycles = 1LL << 33;
constexpr unsigned read_threads = 512;

__global__ void wait_at(volatile gate* entry) {
  const long long arrived = clock64();
  while (entry->open == 0) {
    if (clock64() - arrived > patience_cycles) {
      entry->gave_up = 1;
      return;
    }
  }
}

__device__ long long global_ns() {
  long long ns = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns));
  return ns;
}

// The timer of some GPUs moves once in a microsecond, so the count starts and ends on one of its steps.
__global__ void read_clock(clock_reading* reading) {
  constexpr long long duration_ns = 8000;
  long long start = global_ns();
  for (const long long arrived = start; start == arrived;) start = global_ns();
  const long long first_cycle = clock64();
  long long end = start;
  while (end - start < duration_ns) end = global_ns();
  *reading = {clock64() - first_cycle, end - start};
}

// Never launched. It only takes up room, 16 bytes for each instruction.
template <int Instructions>
__global__ void padding(float* value) {
  float x = *value;
#pragma unroll
  for (int i = 0; i < Instructions; ++i) x = x * x + 1;
  *value = x;
}

template <int... Powers>
void load_padding(unsigned chosen, std::integer_sequence<int, Powers...>) {
  for (const auto kernel : {padding<(32 << Powers)>...}) {
    cudaFuncAttributes attributes{};
    if (chosen % 2 == 1) harness::throw_on_error(cudaFuncGetAttributes(&attributes, kernel));
    chosen /= 2;
  }
}

// The store never happens. It is there so that the compiler keeps the load.
__global__ void read_zeros(uint4* vectors, std::size_t count) {
  const std::size_t index = std::size_t{blockIdx.x} * read_threads + threadIdx.x;
  if (index >= count) return;
  const uint4 read = vectors[index];
  if ((read.x | read.y | read.z | read.w) != 0) vectors[index] = {};
}

}  // namespace

void load_padding_code(unsigned random_bits) { load_padding(random_bits, std::make_integer_sequence<int, 8>{}); }

void enqueue_clock_reading(clock_reading* reading, cudaStream_t stream) {
  read_clock<<<1, 1, 0, stream>>>(reading);
  harness::throw_on_error(cudaGetLastError());
}

void enqueue_wait_at(gate* entry, cudaStream_t stream) {
  wait_at<<<1, 1, 0, stream>>>(entry);
  harness::throw_on_error(cudaGetLastError());
}

void enqueue_read(void* zeros, std::size_t bytes, cudaStream_t stream) {
  const std::size_t count = bytes / sizeof(uint4);
  const auto blocks = static_cast<unsigned>(count / read_threads + 1);
  read_zeros<<<blocks, read_threads, 0, stream>>>(static_cast<uint4*>(zeros), count);
  harness::throw_on_error(cudaGetLastError());
}

}  // namespace lockstep::detail
