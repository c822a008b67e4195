// Temporary storage: its size, and getting it from the caller, a resource or the default pool.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>

#include <lockstep/call/graph_scratch.cuh>
#include <lockstep/call/pool.cuh>
#include <lockstep/call/ranges.cuh>
#include <lockstep/call/settings.cuh>
#include <lockstep/common/numbers.cuh>

namespace lockstep::detail {

// The size that a query reports: enough for `needed` aligned bytes at any starting address. It is never 0.
constexpr std::size_t reported_bytes(std::size_t needed) { return needed == 0 ? 1 : needed + scratch_alignment - 1; }

constexpr std::size_t aligned_for_scratch(std::size_t bytes) {
  return divide_up(bytes, scratch_alignment) * scratch_alignment;
}

// A bump allocator over the scratch. With a null `start` it only adds up the sizes, so one function can both size and
// lay out a call's arrays.
struct scratch_layout {
  unsigned char* start;
  std::size_t used = 0;

  template <class T>
  void take(T*& array, std::size_t count) {
    array = start != nullptr ? reinterpret_cast<T*>(start + used) : nullptr;
    used += aligned_for_scratch(count * sizeof(T));
  }
};

inline status answer_query(const query_scratch& query, std::size_t needed) {
  if (query.bytes == nullptr) return refuse("query_scratch holds a null pointer");
  *query.bytes = reported_bytes(needed);
  return {};
}

inline constexpr status out_of_scratch{cudaErrorMemoryAllocation, "the scratch memory could not be allocated"};

inline namespace LOCKSTEP_DETAIL_BUILD {

// One call's scratch. What it allocated is freed, in stream order, when it goes out of scope.
class scratch_lease {
 public:
  explicit scratch_lease(const settings& call) : call_(call) {}
  scratch_lease(const scratch_lease&) = delete;
  scratch_lease& operator=(const scratch_lease&) = delete;

  ~scratch_lease() {
    if (allocation_ == nullptr) return;
    if (call_.resource.object != nullptr) {
      call_.resource.deallocate(call_.resource.object, call_.stream, allocation_, allocated_bytes_);
    } else {
      cudaFreeAsync(allocation_, call_.stream);
    }
  }

  // `arguments` and `extent` are all the other memory that the call touches: its ranges, and the footprints() of its
  // count or segments. The caller's scratch must not overlap them.
  status acquire(std::size_t needed, const device_info& device, std::initializer_list<footprint> arguments,
                 const extent_footprints& extent = {}) {
    allocated_bytes_ = needed > 0 && !call_.given_scratch ? reported_bytes(needed) : 0;
    const bool has_resource = call_.resource.object != nullptr;
    cudaMemPool_t pool = call_.pool.value_or(nullptr);
    LOCKSTEP_DETAIL_TRY(
        default_pool::prepare(device.ordinal, call_.stream, has_resource || call_.pool ? 0 : allocated_bytes_, pool));
    LOCKSTEP_DETAIL_TRY(graph_scratch::free_abandoned());
    if (call_.given_scratch) return borrow(*call_.given_scratch, needed, arguments, extent);
    if (needed == 0) return {};
    if (has_resource) return allocate_from_resource();
    const status allocated = allocate_from(pool, device);
    if (!allocated.ok()) cudaGetLastError();  // The status reports it; the caller's next launch check should not.
    return allocated.code() == cudaErrorMemoryAllocation ? out_of_scratch : allocated;
  }

  template <class T>
  [[nodiscard]] T* at() const {
    if (start_ == nullptr) return nullptr;
    const std::size_t padding = -reinterpret_cast<std::uintptr_t>(start_) % scratch_alignment;
    return reinterpret_cast<T*>(static_cast<unsigned char*>(start_) + padding);
  }

 private:
  status borrow(const scratch& given, std::size_t needed, std::initializer_list<footprint> arguments,
                const extent_footprints& extent) {
    if (given.bytes < reported_bytes(needed))
      return refuse("the scratch is too small: ask for its size with query_scratch");
    if (given.pointer == nullptr) return refuse("the scratch is a null pointer");
    const footprint used(given.pointer, reported_bytes(needed), 1);
    if (used.overlaps_any(arguments) || used.overlaps_any(extent)) {
      return refuse("the scratch overlaps another argument");
    }
    if (needed > 0) start_ = given.pointer;
    return {};
  }

  status allocate_from(cudaMemPool_t pool, const device_info& device) {
    cudaGraph_t body = nullptr;
    LOCKSTEP_DETAIL_TRY(find_conditional_body(call_.stream, body));
    if (body != nullptr) return graph_scratch::allocate(body, device.ordinal, allocated_bytes_, start_);
    LOCKSTEP_DETAIL_TRY(cudaMallocFromPoolAsync(&start_, allocated_bytes_, pool, call_.stream));
    allocation_ = start_;
    return {};
  }

  // Most resources report failure by throwing.
  status allocate_from_resource() {
#ifdef __cpp_exceptions
    try {
      allocation_ = call_.resource.allocate(call_.resource.object, call_.stream, allocated_bytes_);
    } catch (...) {
      return out_of_scratch;
    }
#else
    allocation_ = call_.resource.allocate(call_.resource.object, call_.stream, allocated_bytes_);
#endif
    start_ = allocation_;
    return allocation_ != nullptr ? status{} : out_of_scratch;
  }

  const settings& call_;
  void* allocation_ = nullptr;
  std::size_t allocated_bytes_ = 0;
  void* start_ = nullptr;
};

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
