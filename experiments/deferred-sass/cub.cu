// CUB's sums. The study defines COUNT_BITS and perhaps COUNT_IS_DEFERRED, and adds a line for each type of item.
#include <cub/device/device_reduce.cuh>
#ifdef COUNT_IS_DEFERRED
#include <cuda/argument>
#endif

#include <cstdint>
#include <type_traits>

template <class Item>
struct sums {
  using count_type = std::conditional_t<COUNT_BITS == 32, std::int32_t, std::int64_t>;

  static cudaError_t sum(void* scratch, std::size_t& bytes, const Item* input, Item* output, const count_type* count) {
#ifdef COUNT_IS_DEFERRED
    const cuda::args::deferred n{count};
#else
    const count_type n = *count;
#endif
    return cub::DeviceReduce::Reduce(scratch, bytes, input, output, n, cuda::std::plus<>{}, Item{});
  }
};
