// CUB's SortKeys, called as in its own benchmarks: with pointers, over all bits. The count has 32 bits.
#include <lockstep/harness/variants.hpp>

#include <cub/device/device_radix_sort.cuh>

#include "common/sorts/dispatch.hpp"

namespace lockstep::experiments {

harness::variant cub_sort_keys(const std::string& name, const sort_problem& problem) {
  return with_key_type(problem, [&]<class Key>(Key) {
    return harness::two_phase(name, [problem](void* scratch, std::size_t& bytes, cudaStream_t stream) {
      return cub::DeviceRadixSort::SortKeys(scratch, bytes, static_cast<const Key*>(problem.keys),
                                            static_cast<Key*>(problem.sorted_keys), problem.items, 0,
                                            int{8 * sizeof(Key)}, stream);
    });
  });
}

}  // namespace lockstep::experiments
