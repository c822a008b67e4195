// Takes the code for deferred counts out of the library's kernels, for calls with a 32-bit count. It must come before
// the primitive's header: that header's dispatch then prefers this overload to its own template.
#include <lockstep/call/count.cuh>

#include <cstdint>

namespace lockstep::detail {

struct never_deferred : item_count<> {
  [[nodiscard]] __host__ __device__ bool is_deferred() const { return false; }
  [[nodiscard]] __device__ std::int64_t read() const { return capacity; }
};

inline never_deferred make_count(std::int32_t n) { return {{.capacity = n}}; }

}  // namespace lockstep::detail
