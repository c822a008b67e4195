// The start and the end of a program under the stand-in runtime.
#include <cstdio>
#include <cstdlib>

#include "cudart/registry.hpp"
#include "device/large_device.hpp"
#include "device/lock.hpp"
#include "device/settings.hpp"
#include "device/streams.hpp"
#include "interpreter/executor.hpp"
#include "interpreter/findings.hpp"

namespace lockstep::detail::ptx {
namespace {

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

#ifdef __AVX2__
// Before any other code of the simulator, and without the instructions that it looks for.
[[gnu::constructor(101), gnu::target("arch=x86-64")]] void require_avx2() {
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx2")) return;
  std::fputs("lockstep simulator: it was built for a processor with AVX2. Build it on this machine.\n", stderr);
  std::_Exit(2);
}
#endif

[[gnu::constructor]] void read_settings() {
  if (const char* millions = std::getenv(step_limit_variable))
    chosen.step_limit = std::strtoull(millions, nullptr, 10) * 1'000'000;
  if (const char* count = std::getenv(multiprocessors_variable))
    chosen.device.multiprocessors = std::clamp(std::atoi(count), 1, 256);
  if (std::getenv(large_device_variable) != nullptr) {
    chosen.device.multiprocessors = large_device::multiprocessors;
    chosen.device.blocks_per_multiprocessor = large_device::blocks_per_multiprocessor;
  }
}

}  // namespace

void shut_down() {
  const device_lock lock;
  finish_all_work();
  if (std::getenv(log_variable) != nullptr) record_launches();
  write_record(ended_record, "", "");
}

}  // namespace lockstep::detail::ptx
