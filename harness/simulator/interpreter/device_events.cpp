// What the interpreter does when the device allocates, copies, starts a kernel or hands back to the host.
#include <sys/mman.h>

#include <cstdlib>
#include <cstring>
#include <thread>

#include "cudart/runtime.hpp"
#include "device/interpreter_calls.hpp"
#include "device/lock.hpp"
#include "device/scheduler.hpp"
#include "device/streams.hpp"
#include "interpreter/clusters.hpp"
#include "interpreter/findings.hpp"
#include "interpreter/host_races.hpp"
#include "interpreter/memory.hpp"
#include "interpreter/protection.hpp"

namespace lockstep::detail::ptx {
namespace {

constinit std::uint64_t unlocks = 0;
constinit bool host_shares_memory = false;

// Work runs when the host waits for it. A host that polls memory, or waits for a host function, makes no call. So the
// device goes on by itself once the host has been away for long.
void run_while_host_is_away() {
  for (std::uint64_t seen = 0;;) {
    std::this_thread::sleep_for(std::chrono::seconds(2));
    for (bool is_away = true; is_away;) {
      const device_lock lock;
      const std::uint64_t steps = cpu.steps;
      is_away = std::exchange(seen, unlocks + 1) == unlocks;
      if (is_away) forget_host_accesses();
      for (int round = 0; is_away && round < 64; ++round) run_briefly();
      is_away &= cpu.steps != steps;
    }
  }
}

}  // namespace

void before_allocation(allocation_state& memory) {
  make_accessible(memory);
  // Page faults in the shadow would be a quarter of a streaming kernel's time. Larger allocations are often mostly
  // unused.
  if (memory.bytes >= std::size_t{1} << 20 && memory.bytes <= std::size_t{128} << 20) {
    const std::uintptr_t shadow = number_of(space.words + memory.offset / 4) / page_bytes * page_bytes;
    madvise(pointer_to(shadow), memory.bytes / 4 * sizeof(shadow_cell), MADV_HUGEPAGE);
  }
  // The host's writes cannot be seen, so memory that it can reach counts as written.
  const bool is_shared_with_host = memory.kind != cudaMemoryTypeDevice;
  std::fill_n(states_at(memory.address()), memory.bytes,
              is_shared_with_host ? byte_state::written : byte_state::unwritten);
  host_shares_memory |= is_shared_with_host;
}

void before_copy_or_fill(const task& started) {
  compare_with_host(started);
  const operation& work = *started.work;
  if (work.type != cudaGraphNodeTypeMemcpy && work.type != cudaGraphNodeTypeMemset) return;
  const allocation_state *source = allocation_at(work.read.start), *target = allocation_at(work.written.start);
  if (source != nullptr) make_accessible(*source);
  if (target == nullptr) return;
  make_accessible(*target);
  if (source != nullptr && target->kind == cudaMemoryTypeDevice) {
    std::memmove(states_at(work.written.start), states_at(work.read.start), work.written.bytes);
  } else {
    std::fill_n(states_at(work.written.start), work.written.bytes, byte_state::written);
  }
}

// CUDA promises no order in which blocks start, but CUB's scans count on the ascending one that GPUs keep.
void before_blocks_start(task& launch) {
  if (header_of(launch).code->is_of_cub_or_thrust() || std::getenv(in_order_variable) != nullptr)
    std::ranges::sort(launch.start_order);
  keep_clusters_together(launch);
}

void before_host_continues() {
  if (take_fault()) return;  // the host is still away, and its page must stay open
  ++unlocks;
  if (resident().empty()) protect_device_memory();  // a host that polls would pay for it at each call
  close_watched_memory();
  static bool is_watched = false;
  if ((host_shares_memory || has_host_functions || !registered_host_memory().empty()) &&
      !std::exchange(is_watched, true))
    std::thread(run_while_host_is_away).detach();
}

}  // namespace lockstep::detail::ptx
