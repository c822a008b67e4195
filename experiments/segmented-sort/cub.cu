// The peer's two segmented sorts.
#include <lockstep/harness/variants.hpp>

#include <cub/device/device_segmented_radix_sort.cuh>
#include <cub/device/device_segmented_sort.cuh>

#include "segmented-sort/problem.hpp"

namespace lockstep::experiments::segmented_sort_study {

harness::variant cub_sort(const std::string& name, const problem& given) {
  return harness::two_phase(name, [given](void* scratch, std::size_t& bytes, cudaStream_t stream) {
    return cub::DeviceSegmentedSort::StableSortPairs(scratch, bytes, given.keys, given.sorted_keys, given.values,
                                                     given.sorted_values, given.items, given.count, given.offsets,
                                                     given.offsets + 1, stream);
  });
}

harness::variant cub_radix_sort(const std::string& name, const problem& given) {
  return harness::two_phase(name, [given](void* scratch, std::size_t& bytes, cudaStream_t stream) {
    return cub::DeviceSegmentedRadixSort::SortPairs(scratch, bytes, given.keys, given.sorted_keys, given.values,
                                                    given.sorted_values, given.items, given.count, given.offsets,
                                                    given.offsets + 1, 0, 32, stream);
  });
}

}  // namespace lockstep::experiments::segmented_sort_study
