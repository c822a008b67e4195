// The timer's own kernels.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

namespace lockstep::detail {

// The flag that a blocking kernel spins on. It lives in mapped host memory.
struct gate {
  int open;
  int timed_out;
};

struct clock_reading {
  long long cycles;
  long long ns;
};

// Counts a multiprocessor's cycles for some microseconds.
[[nodiscard]] cudaError_t enqueue_clock_reading(clock_reading* reading, cudaStream_t stream);

// Loads from none to 128 KiB of code, so that the kernels loaded after it lie elsewhere.
[[nodiscard]] cudaError_t load_padding_code(unsigned random_bits);

// Blocks the stream until the host sets `open`. After a few seconds the kernel gives up, and sets `timed_out`.
[[nodiscard]] cudaError_t enqueue_wait_at(gate* entry, cudaStream_t stream);

// Reads memory that holds zeros, and so fills the L2 cache with lines that need no writing back.
[[nodiscard]] cudaError_t enqueue_read(void* zeros, std::size_t bytes, cudaStream_t stream);

}  // namespace lockstep::detail
