// The peer's SortPairs, as its own benchmarks call it: with pointers. The count has 32 bits.
#include <lockstep/harness/variants.hpp>

#include <cub/device/device_radix_sort.cuh>

#include "sorts/dispatch.hpp"

namespace lockstep::experiments {
namespace {

__global__ void write_indices(std::int32_t* indices, std::int32_t n) {
  const auto first = static_cast<std::int32_t>(blockIdx.x * 1024 + threadIdx.x);
  for (std::int32_t i = first; i < first + 1024 && i < n; i += 256) indices[i] = i;
}

template <class Key, class Value>
harness::variant pairs_variant(const std::string& name, const sort_problem& problem, bool writes_indices) {
  return harness::two_phase(name, [=](void* scratch, std::size_t& bytes, cudaStream_t stream) {
    if (writes_indices && scratch != nullptr) {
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
  return with_pair_types(
      problem, [&]<class Key, class Value>(Key, Value) { return pairs_variant<Key, Value>(name, problem, false); });
}

harness::variant cub_argsort(const std::string& name, const sort_problem& problem) {
  return with_argsort_key(problem,
                          [&]<class Key>(Key) { return pairs_variant<Key, std::int32_t>(name, problem, true); });
}

}  // namespace lockstep::experiments
