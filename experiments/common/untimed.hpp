// What the kernels that make inputs and check outputs share.
#pragma once

#include <lockstep/harness/trial.hpp>

#include <cstddef>
#include <optional>
#include <string>

namespace lockstep::experiments {

// The launch shape of a grid-stride loop.
inline constexpr unsigned blocks = 2048, threads = 256;

// Fills an output with a byte, so that a variant which writes nothing cannot pass on what the last one left.
inline void poison(void* output, int byte, std::size_t bytes, cudaStream_t stream) {
  harness::throw_on_error(cudaMemsetAsync(output, byte, bytes, stream));
}

// The result of a check on the device. launch(counter) enqueues a kernel that adds 1 for each wrong item.
std::optional<std::string> count_wrong_items(harness::workspace& memory, auto launch) {
  unsigned long long* counter = memory.upload("wrong items", 0ULL);
  launch(counter);
  harness::throw_on_error(cudaGetLastError());
  if (const auto count = memory.download(counter, 1)[0]; count > 0) return std::to_string(count) + " items are wrong";
  return std::nullopt;
}

}  // namespace lockstep::experiments
