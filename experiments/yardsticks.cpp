#include "yardsticks.hpp"

#include <lockstep/harness/workloads.hpp>

#include <algorithm>

namespace lockstep::experiments {

harness::variant copy_variant(const std::string& name, harness::workspace& memory, std::int64_t traffic_bytes) {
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

std::optional<std::string> wrong_items(harness::workspace& memory, const unsigned long long* wrong) {
  harness::throw_on_error(cudaGetLastError());
  if (const auto count = memory.download(wrong, 1)[0]; count > 0) return std::to_string(count) + " items are wrong";
  return std::nullopt;
}

harness::round_limits few_rounds_for(std::int64_t items) {
  if (items > 1 << 24) return {.least = 3, .most = 3, .discards_first = false};
  if (items > 1 << 20) return {.least = 3, .most = 5};
  return {.least = 9, .most = 15};
}

}  // namespace lockstep::experiments
