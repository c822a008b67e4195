// Device memory that frees itself, errors as exceptions, and the program's own two kernels.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <stdexcept>

#include <lockstep/status.cuh>

namespace lockstep::abuse {

inline void check(const status& result) {
  if (!result.ok()) throw std::runtime_error(result.message());
}

using device_bytes = std::unique_ptr<unsigned char, decltype(&cudaFree)>;

inline device_bytes allocate(std::size_t bytes) {
  void* pointer = nullptr;
  check(cudaMalloc(&pointer, bytes));
  return {static_cast<unsigned char*>(pointer), cudaFree};
}

inline constexpr std::uint64_t poison = 0xa7a7a7a7'a7a7a7a7;
inline constexpr int calls_per_batch = 8;

struct comparison {
  std::uint64_t* got;
  const std::uint64_t* expected;  // null for poison
  unsigned words;
};

struct batch {
  comparison outputs[calls_per_batch];
  int size = 0;
};

// Lowers first_wrong[i] to the first word that differs in output i, and leaves poison in all outputs.
void compare_and_poison(const batch& calls, unsigned* first_wrong, cudaStream_t stream);

// Takes up room on the device for so many of its cycles.
void occupy(unsigned blocks, unsigned threads, std::size_t shared_bytes, long long cycles, cudaStream_t stream);

}  // namespace lockstep::abuse
