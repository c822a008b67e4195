// The peer's SortKeys, as its own benchmarks call it: with pointers, over all bits. The count has 32 bits.
#include <cub/device/device_radix_sort.cuh>

#include "sorts/dispatch.hpp"
#include "two_phase.hpp"

namespace lockstep::experiments {

harness::variant cub_sort_keys(const std::string& name, const sort_problem& problem) {
  return with_key_type(problem, [&]<class Key>(Key) {
    return two_phase_variant(name, [problem](void* scratch, std::size_t& bytes, cudaStream_t stream) {
      return cub::DeviceRadixSort::SortKeys(scratch, bytes, static_cast<const Key*>(problem.keys),
                                            static_cast<Key*>(problem.sorted_keys), problem.items, 0,
                                            int{8 * sizeof(Key)}, stream);
    });
  });
}

}  // namespace lockstep::experiments
