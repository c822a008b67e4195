// CUB's SortPairs, called as in its own benchmarks: with pointers. The count has 32 bits.
// CUB has no argsort, so that is a kernel that writes the indices, and then SortPairs.
#include <lockstep/harness/variants.hpp>

#include <cub/device/device_radix_sort.cuh>

#include "common/sorts/dispatch.hpp"

namespace lockstep::experiments {
namespace {

__global__ void write_indices(std::int32_t* indices, std::int32_t n) {
  const auto first = static_cast<std::int32_t>(blockIdx.x * 1024 + threadIdx.x);
  for (std::int32_t i = first; i < first + 1024 && i < n; i += 256) indices[i] = i;
}

template <class Key, class Value>
harness::variant pairs_variant(const std::string& name, const sort_problem& problem) {
  return harness::two_phase(name, [=](void* scratch, std::size_t& bytes, cudaStream_t stream) {
    if (problem.is_argsort && scratch != nullptr) {
      write_indices<<<problem.items / 1024 + 1, 256, 0, stream>>>(
          static_cast<std::int32_t*>(const_cast<void*>(problem.values)), problem.items);
    }
    return cub::DeviceRadixSort::SortPairs(
        scratch, bytes, static_cast<const Key*>(problem.keys), static_cast<Key*>(problem.sorted_keys),
        static_cast<const Value*>(problem.values), static_cast<Value*>(problem.sorted_values), problem.items, 0,
        problem.end_bit.value_or(8 * sizeof(Key)), stream);
  });
}

}  // namespace

harness::variant cub_sort_pairs(const std::string& name, const sort_problem& problem) {
  if (problem.is_argsort)
    return with_argsort_key(problem, [&]<class Key>(Key) { return pairs_variant<Key, std::int32_t>(name, problem); });
  return with_pair_types(problem,
                         [&]<class Key, class Value>(Key, Value) { return pairs_variant<Key, Value>(name, problem); });
}

}  // namespace lockstep::experiments
