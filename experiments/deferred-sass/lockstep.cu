// lockstep's sums. The study defines COUNT_BITS and perhaps COUNT_IS_DEFERRED, and adds a line for each type of item.
#include <cuda/std/functional>

#include <lockstep/reduce.cuh>

#include <cstdint>
#include <type_traits>

using count_type = std::conditional_t<COUNT_BITS == 32, std::int32_t, std::int64_t>;

template <class Item>
struct sums {
  static lockstep::status sum(const Item* input, Item* output, const count_type* count) {
#ifdef COUNT_IS_DEFERRED
    const lockstep::deferred n{count};
#else
    const count_type n = *count;
#endif
    return lockstep::reduce(input, output, n, cuda::std::plus<>{}, Item{});
  }
};
