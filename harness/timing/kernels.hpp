// The timer's own kernels.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

namespace lockstep::detail {

// Lives in mapped host memory.
struct gate {
  int open;
  int gave_up;
};

struct clock_reading {
  long long cycles;
  long long ns;
};

// Counts a multiprocessor's cycles for some microseconds.
void enqueue_clock_reading(clock_reading* reading, cudaStream_t stream);

// Loads from none to 128 KiB of code, so that the kernels loaded after it lie elsewhere.
void load_padding_code(unsigned random_bits);

// Holds the stream until the host opens the gate, or for a few seconds.
void enqueue_wait_at(gate* entry, cudaStream_t stream);

// Reads memory that holds zeros, and so fills the L2 cache with lines that need no writing back.
void enqueue_read(void* zeros, std::size_t bytes, cudaStream_t stream);

}  // namespace lockstep::detail
