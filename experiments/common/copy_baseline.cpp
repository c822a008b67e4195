#include "common/copy_baseline.hpp"

#include <lockstep/harness/workloads.hpp>

#include <algorithm>

namespace lockstep::experiments {

harness::variant copy_baseline(const std::string& name, harness::workspace& memory, std::int64_t traffic_bytes) {
  const auto bytes = static_cast<std::size_t>(traffic_bytes / 2);
  char* source = memory.buffer<char>("copy's source", bytes);
  char* target = memory.buffer<char>("copy's target", bytes);
  harness::fill_random_bits(source, bytes, 1, memory.stream());
  harness::throw_on_error(cudaMemsetAsync(target, 0, bytes, memory.stream()));

  const auto launch = [=](const harness::launch_context& context) {
    harness::throw_on_error(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDeviceToDevice, context.stream));
  };
  const auto check = [=, &memory]() -> std::optional<std::string> {
    const std::size_t end = std::min<std::size_t>(bytes, 4096);
    if (memory.download(target + bytes - end, end) == memory.download(source + bytes - end, end)) return std::nullopt;
    return "its end is not the source's";
  };
  return {.name = name, .launch = launch, .check = check};
}

}  // namespace lockstep::experiments
