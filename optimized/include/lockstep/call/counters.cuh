// Global counters that need no launch to clear them.
//
// Scratch may hold garbage, so a counter there must be cleared by an earlier launch, which adds a fifth to the time of
// a small call. These counters are a static device array instead. CUDA zeroes it when it loads the module, in each
// context and again after cudaDeviceReset(), and each kernel leaves its counters ready for the next.
//
// Two kernels that may run at once must not share counters. So each stream has its own slot in the array. So does each
// captured call, since its graph may be launched in any stream. The host cannot tell when a slot's last kernel has
// ended, so slots are never reused. When they run out, a call keeps its counters in scratch and makes the extra launch.
#pragma once

#include <cstdint>
#include <mutex>
#include <unordered_map>

#include <lockstep/simt.cuh>
#include <lockstep/status.cuh>

namespace lockstep::detail {

struct launch_counters {
  std::uint64_t tickets;   // scan: hands out tile indices
  std::uint32_t cleared;   // scan: signals that the tile state has been cleared
  std::uint32_t arrivals;  // reduction: counts the blocks that have arrived
};

inline constexpr int counter_slots = 4096, no_slot = -1;

inline namespace LOCKSTEP_DETAIL_BUILD {

__device__ inline launch_counters& counters_in(int slot) {
  static launch_counters slots[counter_slots];
  return slots[slot];
}

// Sets `slot` for one call's kernel, or to no_slot if none is left. The kernel must not be a programmatic dependent
// launch, which could overlap the slot's previous kernel.
inline status find_counter_slot(cudaStream_t stream, int& slot) {
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  LOCKSTEP_DETAIL_TRY(cudaStreamIsCapturing(stream, &capture));
  // Streams are told apart by id. A handle can be reused while a destroyed stream's work still runs, and the per-thread
  // handle names many streams.
  unsigned long long id = 0;
  if (capture == cudaStreamCaptureStatusNone) LOCKSTEP_DETAIL_TRY(cudaStreamGetId(stream, &id));

  // Streams take the lower half and captured calls the upper, so that neither can use up the other's.
  struct slots_in_use {
    std::mutex guard;
    std::unordered_map<unsigned long long, int> by_stream;
    int next_captured = counter_slots / 2;
  };
  static auto* const used = new slots_in_use;  // never destroyed, since a static object's destructor may make a call
  const std::scoped_lock lock(used->guard);
  if (capture != cudaStreamCaptureStatusNone) {
    slot = used->next_captured < counter_slots ? used->next_captured++ : no_slot;
  } else if (const auto next = static_cast<int>(used->by_stream.size()); next < counter_slots / 2) {
    slot = used->by_stream.try_emplace(id, next).first->second;
  } else {
    const auto found = used->by_stream.find(id);
    slot = found != used->by_stream.end() ? found->second : no_slot;
  }
  return {};
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
