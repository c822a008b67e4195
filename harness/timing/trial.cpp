#include <lockstep/harness/trial.hpp>
#include <lockstep/simulator/controls.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <new>
#include <string_view>

#include "support/digest.hpp"
#include "timing/distributions.hpp"
#include "timing/workspace_access.hpp"

namespace lockstep::harness {

void throw_on_error(cudaError_t code, std::source_location caller) {
  if (code == cudaSuccess) return;
  cudaGetLastError();  // so that the next row does not meet it again
  const std::string_view path = caller.file_name();
  throw std::runtime_error(
      fmt::format("{} ({}:{})", cudaGetErrorString(code), path.substr(path.rfind('/') + 1), caller.line()));
}

void* workspace::bytes(const std::string& name, std::size_t size) {
  // The relative placement of buffers affects times, and CUDA would place them alike in every process, so each gets a
  // random offset. Not in the simulator, which must catch an access just past the end.
  const std::size_t step = detail::find_simulator() == nullptr ? 4096 : 0;
  constexpr std::uint32_t steps = 512;
  const std::size_t offset = step * detail::random_below(detail::random_word(seed_, detail::digest_of(name)), steps);

  allocation& held = buffers_[name];
  if (!held.memory || held.size < size) {
    held = {};
    void* memory = nullptr;
    // The first term guards against overflow of the second. The 1 avoids a null pointer, which a two-phase call would
    // take for a query.
    const std::size_t room = std::max({size, size + step * steps, std::size_t{1}});
    const cudaError_t code = cudaMalloc(&memory, room);
    if (code == cudaErrorMemoryAllocation) {
      cudaGetLastError();
      throw std::bad_alloc();
    }
    throw_on_error(code);
    held = {std::shared_ptr<void>(memory, cudaFree), size};
    if (detail::workspace_access::poisons_new_memory) {
      throw_on_error(cudaMemsetAsync(memory, 0xa5, room, stream_));
      throw_on_error(cudaStreamSynchronize(stream_));
    }
  }
  return static_cast<char*>(held.memory.get()) + offset;
}

}  // namespace lockstep::harness
