// Our sums. The study defines COUNT_BITS and perhaps COUNT_IS_DEFERRED or NEVER_DEFERRED, and adds a line for each type
// of item.
#include <cuda/std/functional>

#include <lockstep/call/count.cuh>

#include <cstdint>
#include <type_traits>

using count_type = std::conditional_t<COUNT_BITS == 32, std::int32_t, std::int64_t>;

#ifdef NEVER_DEFERRED
// The kernels as they would be if no count could be deferred. The library's dispatch finds this overload.
namespace lockstep::detail {

struct never_deferred : item_count<> {
  [[nodiscard]] __host__ __device__ bool is_deferred() const { return false; }
  [[nodiscard]] __device__ std::int64_t read() const { return capacity; }
};

inline never_deferred make_count(count_type n) { return {{.capacity = n}}; }

}  // namespace lockstep::detail
#endif

#include <lockstep/reduce.cuh>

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
