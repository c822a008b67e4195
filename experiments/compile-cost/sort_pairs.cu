// One sort of pairs, as a user of either library writes it.
#include <cstddef>

#ifdef WITH_CUB
#include <cub/device/device_radix_sort.cuh>
#else
#include <lockstep/sort.cuh>
#endif

cudaError_t sort_pairs(void* storage, std::size_t bytes, const unsigned* keys, unsigned* sorted_keys, const int* values,
                       int* sorted_values, int n) {
#ifdef WITH_CUB
  return cub::DeviceRadixSort::SortPairs(storage, bytes, keys, sorted_keys, values, sorted_values, n);
#else
  return lockstep::sort_pairs(keys, sorted_keys, values, sorted_values, n, lockstep::scratch{storage, bytes}).code();
#endif
}
