// Temporary storage: its size, and getting it from the caller, a resource or the default pool.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <mutex>
#include <vector>

#include <lockstep/call/ranges.cuh>
#include <lockstep/call/settings.cuh>
#include <lockstep/common/numbers.cuh>

namespace lockstep::detail {

// What the caller must bring so that `needed` aligned bytes fit wherever the storage starts. Never 0.
constexpr std::size_t reported_bytes(std::size_t needed) { return needed == 0 ? 1 : needed + scratch_alignment - 1; }

constexpr std::size_t aligned_for_scratch(std::size_t bytes) {
  return divide_up(bytes, scratch_alignment) * scratch_alignment;
}

// Hands out one array after another. With a null `start` it only adds up their sizes.
struct scratch_cutter {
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

inline namespace LOCKSTEP_DETAIL_BUILD {

// A pool of our own, because the device's default one gives its memory back at every synchronisation.
inline status create_pool(int device, cudaMemPool_t& pool) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = device;
  std::uint64_t keep_everything = UINT64_MAX;

  // A process's first call may come during a capture, which forbids such set-up unless the thread's mode is relaxed.
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  LOCKSTEP_DETAIL_TRY(cudaThreadExchangeStreamCaptureMode(&mode));
  cudaError_t error = cudaMemPoolCreate(&pool, &properties);
  if (error == cudaSuccess) error = cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep_everything);
  LOCKSTEP_DETAIL_TRY(cudaThreadExchangeStreamCaptureMode(&mode));
  return error;
}

inline status default_pool(int device, cudaMemPool_t& pool) {
  static std::mutex guard;
  static std::vector<cudaMemPool_t> pools;
  const std::scoped_lock lock(guard);
  const auto index = static_cast<std::size_t>(device);
  if (pools.size() <= index) pools.resize(index + 1);
  if (pools[index] == nullptr) {
    LOCKSTEP_DETAIL_TRY(create_pool(device, pool));
    pools[index] = pool;
  }
  pool = pools[index];
  return {};
}

// One call's scratch. What it allocated is freed, in stream order, when it goes out of scope.
class scratch_lease {
 public:
  explicit scratch_lease(const settings& call) : call_(call), resource_(call.resource) {}
  scratch_lease(const scratch_lease&) = delete;
  scratch_lease& operator=(const scratch_lease&) = delete;

  ~scratch_lease() {
    if (allocation_ != nullptr) resource_.deallocate(resource_.object, call_.stream, allocation_, allocated_bytes_);
  }

  // `arguments` is all the other memory that the call touches.
  status acquire(std::size_t needed, const device_info& device, std::initializer_list<footprint> arguments) {
    if (call_.given_scratch) return borrow(*call_.given_scratch, needed, arguments);
    if (needed == 0) return {};
    if (resource_.object == nullptr) {
      LOCKSTEP_DETAIL_TRY(default_pool(device.ordinal, pool_.pool));
      resource_ = refer_to(pool_);
    }
    allocated_bytes_ = reported_bytes(needed);
    allocate();
    if (allocation_ == nullptr) return {cudaErrorMemoryAllocation, "the scratch memory could not be allocated"};
    start_ = allocation_;
    return {};
  }

  template <class T>
  [[nodiscard]] T* at() const {
    if (start_ == nullptr) return nullptr;
    const std::size_t padding = -reinterpret_cast<std::uintptr_t>(start_) % scratch_alignment;
    return reinterpret_cast<T*>(static_cast<unsigned char*>(start_) + padding);
  }

 private:
  status borrow(const scratch& given, std::size_t needed, std::initializer_list<footprint> arguments) {
    if (given.bytes < reported_bytes(needed))
      return refuse("the scratch is too small: ask for its size with query_scratch");
    if (given.pointer == nullptr) return refuse("the scratch is a null pointer");
    if (footprint(given.pointer, reported_bytes(needed), 1).overlaps_any(arguments)) {
      return refuse("the scratch overlaps another argument");
    }
    if (needed > 0) start_ = given.pointer;
    return {};
  }

  // Most resources report failure by throwing.
  void allocate() {
#ifdef __cpp_exceptions
    try {
      allocation_ = resource_.allocate(resource_.object, call_.stream, allocated_bytes_);
    } catch (...) {
      allocation_ = nullptr;
    }
#else
    allocation_ = resource_.allocate(resource_.object, call_.stream, allocated_bytes_);
#endif
  }

  const settings& call_;
  resource_ref resource_;
  pool_resource pool_{};
  void* allocation_ = nullptr;
  std::size_t allocated_bytes_ = 0;
  void* start_ = nullptr;
};

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
