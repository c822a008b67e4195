// The start and the end of a program under the stand-in runtime.
#include <sys/mman.h>

#include <cstdlib>
#include <cstring>
#include <thread>

#include "cudart/registry.hpp"
#include "interpreter/clusters.hpp"
#include "interpreter/findings.hpp"
#include "interpreter/host_races.hpp"
#include "interpreter/protection.hpp"
#include "interpreter/races.hpp"
#include "src/front_end.hpp"
#include "src/runtime.hpp"
#include "src/scheduler.hpp"
#include "src/settings.hpp"
#include "src/signals.hpp"
#include "src/streams.hpp"

namespace lockstep::detail::ptx {
namespace {

constinit std::uint64_t unlocks = 0;
constinit bool host_shares_memory = false;

void prepare_allocation(allocation_state& memory) {
  reserve_byte_states();
  make_accessible(memory);
  // Page faults in the shadow would be a quarter of a streaming kernel's time. Larger allocations are often mostly
  // unused.
  if (memory.bytes >= std::size_t{1} << 20 && memory.bytes <= std::size_t{128} << 20) {
    const std::uintptr_t shadow = number_of(space.words + memory.offset / 4) / page_bytes * page_bytes;
    madvise(pointer_to(shadow), memory.bytes / 4 * sizeof(cell), MADV_HUGEPAGE);
  }
  // The host's writes cannot be seen, so memory that it can reach counts as written.
  const bool is_shared_with_host = memory.kind != cudaMemoryTypeDevice;
  std::fill_n(states_at(memory.address()), memory.bytes,
              is_shared_with_host ? byte_state::written : byte_state::unwritten);
  host_shares_memory |= is_shared_with_host;
}

void prepare_operation(const task& started) {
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
void order_blocks(task& launch) {
  if (header_of(launch).code->is_of_cub_or_thrust() || std::getenv(in_order_variable) != nullptr)
    std::ranges::sort(launch.start_order);
  keep_clusters_together(launch);
}

// Work runs when the host waits for it. A host that polls memory in place of waiting makes no call, so the device goes
// on by itself once the host has been away for long.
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

void before_unlock() {
  if (take_fault()) return;  // the host is still away, and its page must stay open
  ++unlocks;
  if (resident().empty()) protect_device_memory();  // a host that polls would pay for it at each call
  close_watched_memory();
  static bool is_watched = false;
  if ((host_shares_memory || !registered_host_memory().empty()) && !std::exchange(is_watched, true))
    std::thread(run_while_host_is_away).detach();
}

void record_launches() {
  std::map<std::string, std::pair<std::uint64_t, simulator::counters>> totals;
  for (const simulator::launch_record& each : simulator::take_launches()) {
    ++totals[each.kernel].first;
    totals[each.kernel].second += each.counted;
  }
  for (const auto& [name, total] : totals) {
    const auto& [launches, counted] = total;
    const std::pair<const char*, std::uint64_t> fields[] = {{"launches", launches},
                                                            {"global_load_requests", counted.global_load_requests},
                                                            {"global_store_requests", counted.global_store_requests},
                                                            {"sectors_read", counted.sectors_read},
                                                            {"sectors_written", counted.sectors_written},
                                                            {"sectors_partly_written", counted.sectors_partly_written},
                                                            {"shared_requests", counted.shared_requests},
                                                            {"bank_conflicts", counted.bank_conflicts},
                                                            {"global_atomics", counted.global_atomics},
                                                            {"shared_atomics", counted.shared_atomics},
                                                            {"barriers", counted.barriers},
                                                            {"warp_collectives", counted.warp_collectives}};
    std::string details;
    for (const auto& [field, value] : fields) details += field + (" " + std::to_string(value)) + "\n";
    write_record(kernel_record, name, details);
  }
  if (instructions_executed != 0)
    write_record(instructions_record, std::to_string(std::exchange(instructions_executed, 0)), "");
}

// Connects the interpreter to the shared parts, when the library is loaded.
[[gnu::constructor]] void set_up() {
  front_end = front_end_hooks{
      .takes_report = [](const char* title,
                         const std::string& details) { return write_record(finding_record, title, details); },
      .excuses_race = excuses_race,
      .lacks = [](const std::string& feature) { refuse(feature); },
      .device_lines = device_lines,
      .shared_place = place_text,
      .kernel_name = [](const void* code) { return static_cast<const kernel*>(code)->name; },
      .before_allocation = prepare_allocation,
      .before_enqueueing = watch_memory_of,
      .before_operation = prepare_operation,
      .before_blocks_start = order_blocks,
      .before_unlock = before_unlock,
      .waits_only_as_documented = true};
  const char* step_limit = std::getenv(step_limit_variable);
  chosen.step_limit = (step_limit != nullptr ? std::strtoull(step_limit, nullptr, 10) : 1000) * 1'000'000;
  if (const char* count = std::getenv(multiprocessors_variable))
    chosen.device.multiprocessors = std::clamp(std::atoi(count), 1, 256);
}

}  // namespace

void shut_down() {
  const device_lock lock;
  finish_all_work();
  if (std::getenv(log_variable) != nullptr) record_launches();
}

}  // namespace lockstep::detail::ptx

// The interpreter checks each address before it is used, and its loops always return, so it needs no signals.
void lockstep::detail::engine::watch_this_thread() { ptx::reserve_byte_states(); }
