// The memory pool that scratch comes from by default, and how much unused memory it may keep.
#pragma once

#include <cuda_runtime_api.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include <lockstep/common/numbers.cuh>
#include <lockstep/simt.cuh>
#include <lockstep/status.cuh>

namespace lockstep::detail {

// Predicts from recent calls how much scratch the pool should keep. Releasing memory to the driver and getting it again
// costs more than most calls, so a loop must keep its scratch. But a single large call must not keep memory from the
// rest of the program. So a request's memory is kept for as many calls as the longest gap seen between two similar
// requests.
class scratch_demand {
 public:
  // Identifies a stream. The thread is part of it, since a default stream's handle can name a different stream in each
  // host thread.
  struct requester {
    cudaStream_t stream;
    std::thread::id thread;

    bool operator==(const requester&) const = default;
  };

  // The driver reserves a pool's memory in pieces of this size.
  static constexpr std::uint64_t piece_bytes = 32 << 20;
  // A request is forgotten after this many other calls.
  static constexpr int history_calls = 32;

  // Records one call, and returns the bytes worth keeping after it.
  std::uint64_t record(requester who, std::uint64_t bytes) {
    for (request& each : recent_) ++each.calls_since;
    if (bytes > small_bytes) remember(who, bytes);
    std::erase_if(recent_, [](const request& each) { return each.calls_since > history_calls; });

    std::uint64_t expected = 0;
    for (const request& each : recent_) {
      if (each.calls_since <= each.longest_gap) expected += each.bytes;
    }
    return (divide_up(expected, piece_bytes) + 1) * piece_bytes;
  }

  [[nodiscard]] bool has_history() const { return !recent_.empty(); }

 private:
  // Requests up to this size are not tracked. They fit in the one piece that is always kept.
  static constexpr std::uint64_t small_bytes = 256 << 10;

  struct request {
    requester who;
    std::uint64_t bytes;
    int calls_since = 0, longest_gap = 0;
  };

  // Sizes within one power of two count as the same request.
  void remember(requester who, std::uint64_t bytes) {
    const auto found = std::ranges::find_if(recent_, [&](const request& each) {
      return each.who == who && std::bit_width(each.bytes) == std::bit_width(bytes);
    });
    if (found == recent_.end()) return recent_.push_back({who, bytes});
    *found = {who, larger(found->bytes, bytes), 0, larger(found->longest_gap, found->calls_since - 1)};
  }

  std::vector<request> recent_;
};

inline constexpr status no_memory_pools{
    cudaErrorNotSupported,
    "this device has no memory pools: pass lockstep::scratch (query_scratch gives its size), or lockstep::memory with "
    "an allocator of your own"};

inline namespace LOCKSTEP_DETAIL_BUILD {

// Runs set_up() with the thread's capture mode relaxed. A call may come during stream capture, which otherwise forbids
// actions such as creating a pool.
template <class SetUp>
status with_relaxed_capture(SetUp set_up) {
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  LOCKSTEP_DETAIL_TRY(cudaThreadExchangeStreamCaptureMode(&mode));
  const status done = set_up();
  LOCKSTEP_DETAIL_TRY(cudaThreadExchangeStreamCaptureMode(&mode));
  return done;
}

inline status create_pool(int device, cudaMemPool_t& pool) {
  int has_pools = 0;
  LOCKSTEP_DETAIL_TRY(cudaDeviceGetAttribute(&has_pools, cudaDevAttrMemoryPoolsSupported, device));
  if (has_pools == 0) return no_memory_pools;
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = device;
  cudaMemPool_t created = nullptr;
  LOCKSTEP_DETAIL_TRY(cudaMemPoolCreate(&created, &properties));
  pool = created;
  return {};
}

// One State for each device, behind a lock.
template <class State>
class per_device {
 public:
  // Returns use(the device's State), with the lock held.
  template <class Use>
  static status with(int device, Use use) {
    table& all = instance();
    const std::scoped_lock lock(all.guard);
    return use(all.states[device]);
  }

 private:
  struct table {
    std::mutex guard;
    std::map<int, State> states;
  };

  static table& instance() {
    static auto* const one = new table;  // Never destroyed, since a static object's destructor may make a call.
    return *one;
  }
};

// The library's own pool on each device. The device's default pool releases all its memory at every synchronisation.
// This one releases only what exceeds its release threshold, which scratch_demand sets.
class default_pool {
 public:
  // Records a call, with `bytes` 0 if it takes nothing from this pool, and sets `pool` otherwise. Calls that take
  // nothing count too, since they age the earlier requests.
  static status prepare(int device, cudaStream_t stream, std::size_t bytes, cudaMemPool_t& pool) {
    // With no request to age, such a call would change nothing. It then takes no lock.
    if (bytes == 0 && pools_with_history().load(std::memory_order_relaxed) == 0) return {};
    return per_device<default_pool>::with(device,
                                          [&](default_pool& own) { return own.record(device, stream, bytes, pool); });
  }

 private:
  static std::atomic<int>& pools_with_history() {
    static std::atomic<int> count;
    return count;
  }

  status record(int device, cudaStream_t stream, std::size_t bytes, cudaMemPool_t& pool) {
    if (handle_ == nullptr) {
      if (bytes == 0) return {};
      LOCKSTEP_DETAIL_TRY(with_relaxed_capture([&] { return create_pool(device, handle_); }));
    }
    if (bytes > 0) pool = handle_;
    const bool may_be_per_thread = stream == nullptr || stream == cudaStreamPerThread;
    const std::thread::id thread = may_be_per_thread ? std::this_thread::get_id() : std::thread::id{};
    const bool had_history = demand_.has_history();
    const std::uint64_t worth_keeping = demand_.record({stream, thread}, bytes);
    if (demand_.has_history() != had_history) pools_with_history() += had_history ? -1 : 1;
    return keep(worth_keeping);
  }

  status keep(std::uint64_t bytes) {
    if (bytes == kept_bytes_) return {};
    LOCKSTEP_DETAIL_TRY(with_relaxed_capture(
        [&] { return cudaMemPoolSetAttribute(handle_, cudaMemPoolAttrReleaseThreshold, &bytes); }));
    kept_bytes_ = bytes;
    return {};
  }

  cudaMemPool_t handle_ = nullptr;
  std::uint64_t kept_bytes_ = 0;
  scratch_demand demand_;
};

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
