// The inputs of a segmented sort, and the check of its result on the device.
#include <lockstep/harness/workloads.hpp>

#include "common/untimed.hpp"
#include "segmented-sort/problem.hpp"

namespace lockstep::experiments::segmented_sort_study {
namespace {

__global__ void number_values(std::int32_t* values, std::int32_t items) {
  for (std::int64_t i = blockIdx.x * threads + threadIdx.x; i < items; i += blocks * threads)
    values[i] = static_cast<std::int32_t>(i);
}

// Each sorted value must be the index of an item in the same segment with the same key, and the (key, index) pairs must
// strictly increase. Together, these show that each item appears exactly once.
__global__ void check_sorted_segments(problem given, unsigned long long* wrong) {
  for (std::int64_t i = blockIdx.x * threads + threadIdx.x; i < given.items; i += blocks * threads) {
    std::int32_t segment = 0;  // found by a binary search of the offsets
    for (std::int32_t step = 1 << 29; step > 0; step /= 2)
      segment += segment + step < given.count && given.offsets[segment + step] <= i ? step : 0;
    const std::int32_t begin = given.offsets[segment], source = given.sorted_values[i];
    const float key = given.sorted_keys[i];
    const bool is_item = source >= begin && source < given.offsets[segment + 1] && given.keys[source] == key;
    const bool rises = i == begin || given.sorted_keys[i - 1] < key ||
                       (given.sorted_keys[i - 1] == key && given.sorted_values[i - 1] < source);
    if (!is_item || !rises) atomicAdd(wrong, 1ULL);
  }
}

}  // namespace

harness::trial set_up_buffers(harness::workspace& memory, problem& given, const std::vector<std::int32_t>& offsets) {
  given.items = offsets.back();
  const auto items = static_cast<std::size_t>(given.items);
  given.count = static_cast<std::int32_t>(offsets.size() - 1);
  given.offsets = memory.copy_of("offsets", offsets);
  auto* keys = memory.buffer<float>("keys", items);
  auto* values = memory.buffer<std::int32_t>("values", items);
  harness::fill_normal(keys, items, 1, memory.stream());
  number_values<<<blocks, threads, 0, memory.stream()>>>(values, given.items);
  given.keys = keys;
  given.values = values;
  given.sorted_keys = memory.buffer<float>("sorted keys", items);
  given.sorted_values = memory.buffer<std::int32_t>("sorted values", items);
  const auto reset = [=](cudaStream_t stream) {
    poison(given.sorted_keys, 0xff, 4 * items, stream);
    poison(given.sorted_values, 0xff, 4 * items, stream);
  };
  const auto check = [given, &memory] {
    return count_wrong_items(memory, [&](unsigned long long* wrong) {
      check_sorted_segments<<<blocks, threads, 0, memory.stream()>>>(given, wrong);
    });
  };
  return {.reset = reset, .check = check};
}

}  // namespace lockstep::experiments::segmented_sort_study
