#include <lockstep/harness/trial.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <new>
#include <string_view>

namespace lockstep::harness {

void throw_on_error(cudaError_t code, std::source_location caller) {
  if (code == cudaSuccess) return;
  cudaGetLastError();  // so that the next row does not meet it again
  const std::string_view path = caller.file_name();
  throw std::runtime_error(
      fmt::format("{} ({}:{})", cudaGetErrorString(code), path.substr(path.rfind('/') + 1), caller.line()));
}

void* workspace::bytes(const std::string& name, std::size_t size) {
  allocation& held = buffers_[name];
  if (held.memory && held.size >= size) return held.memory.get();

  held = {};
  void* memory = nullptr;
  const cudaError_t code = cudaMalloc(&memory, std::max<std::size_t>(size, 1));
  if (code == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    throw std::bad_alloc();
  }
  throw_on_error(code);
  held = {std::shared_ptr<void>(memory, cudaFree), size};
  return memory;
}

}  // namespace lockstep::harness
