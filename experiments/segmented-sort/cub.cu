// CUB's two segmented sorts.
#include <cub/device/device_segmented_radix_sort.cuh>
#include <cub/device/device_segmented_sort.cuh>

#include "segmented-sort/problem.hpp"

namespace lockstep::experiments::segmented_sort_study {

cudaError_t cub_sort(const problem& given, void* scratch, std::size_t& bytes, cudaStream_t stream) {
  return cub::DeviceSegmentedSort::StableSortPairs(scratch, bytes, given.keys, given.sorted_keys, given.values,
                                                   given.sorted_values, given.items, given.count, given.offsets,
                                                   given.offsets + 1, stream);
}

cudaError_t cub_radix_sort(const problem& given, void* scratch, std::size_t& bytes, cudaStream_t stream) {
  return cub::DeviceSegmentedRadixSort::SortPairs(scratch, bytes, given.keys, given.sorted_keys, given.values,
                                                  given.sorted_values, given.items, given.count, given.offsets,
                                                  given.offsets + 1, 0, 32, stream);
}

}  // namespace lockstep::experiments::segmented_sort_study
