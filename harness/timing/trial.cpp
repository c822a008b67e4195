#include <lockstep/harness/trial.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <new>
#include <string_view>

#include "workloads/distributions.hpp"

namespace lockstep::harness {

void throw_on_error(cudaError_t code, std::source_location caller) {
  if (code == cudaSuccess) return;
  cudaGetLastError();  // so that the next row does not meet it again
  const std::string_view path = caller.file_name();
  throw std::runtime_error(
      fmt::format("{} ({}:{})", cudaGetErrorString(code), path.substr(path.rfind('/') + 1), caller.line()));
}

void* workspace::bytes(const std::string& name, std::size_t size) {
  // Where buffers lie relative to each other changes a time, and CUDA would lay them out alike in every process.
  constexpr std::size_t step = 4096;
  constexpr std::uint32_t steps = 512;
  const std::size_t offset =
      step * detail::random_below(detail::random_word(seed_, std::hash<std::string>{}(name)), steps);

  allocation& held = buffers_[name];
  if (!held.memory || held.size < size) {
    held = {};
    void* memory = nullptr;
    const cudaError_t code = cudaMalloc(&memory, std::max(size, size + step * steps));
    if (code == cudaErrorMemoryAllocation) {
      cudaGetLastError();
      throw std::bad_alloc();
    }
    throw_on_error(code);
    held = {std::shared_ptr<void>(memory, cudaFree), size};
  }
  return static_cast<char*>(held.memory.get()) + offset;
}

}  // namespace lockstep::harness
