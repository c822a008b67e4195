#include "interpreter/host_races.hpp"

#include <cstdlib>
#include <cstring>
#include <set>

#include "cudart/runtime.hpp"
#include "device/streams.hpp"
#include "interpreter/findings.hpp"
#include "interpreter/protection.hpp"

namespace lockstep::detail::ptx {
namespace {

constexpr const char* host_race_title = "race with the host";

struct host_access {
  const void* site;
  progress enqueued;
};

struct host_watch {
  bool is_on = std::getenv(watch_host_variable) != nullptr;
  bool is_in_fault = false;
  std::vector<const allocation_state*> variables;
  std::set<const allocation_state*> watched, partly_open;
  std::map<std::pair<std::uintptr_t, bool>, host_access> accesses;  // by address, and whether it writes
};

host_watch& watch() {
  static auto* const one = new host_watch;
  return *one;
}

bool is_shared_with_host(const allocation_state* home) {
  return home != nullptr && home->kind != cudaMemoryTypeDevice && !home->freed;
}

void watch_address(const void* address) {
  if (is_shared_with_host(allocation_at(address))) watch().watched.insert(allocation_at(address));
}

void open_watched_memory() {
  for (const allocation_state* each : std::exchange(watch().watched, {})) {
    if (is_shared_with_host(each)) make_accessible(*each);
  }
  watch().partly_open.clear();
}

void compare_range(const task& work, const memory_range& range, bool is_write, const void* site,
                   const std::function<std::string()>& lines) {
  const auto& accesses = watch().accesses;
  for (auto next = accesses.lower_bound({number_of(range.start), false});
       next != accesses.end() && next->first.first - number_of(range.start) < range.bytes; ++next) {
    const auto [address, host_writes] = next->first;
    const host_access& made = next->second;
    if ((!is_write && !host_writes) || work.position > made.enqueued.of(work.queue)) continue;
    const allocation_state& home = *allocation_at(range.start);
    const std::string action =
        formatted("  but the host, without waiting for that, has %s offset %zu of the allocation\n",
                  host_writes ? "written" : "read", address - number_of(home.address()));
    report_unless_accepted(host_race_title, site, made.site,
                           [&] { return lines() + action + source_lines(made.site); });
  }
}

}  // namespace

void watch_variable(const allocation_state& managed) { watch().variables.push_back(&managed); }

void before_enqueueing(const operation& enqueued) {
  if (!watch().is_on) return;
  watch_address(enqueued.read.start);
  watch_address(enqueued.written.start);
  if (enqueued.kernel == nullptr) return;
  watch().watched.insert(watch().variables.begin(), watch().variables.end());
  const auto& header = *static_cast<const launch_header*>(enqueued.arguments.get());
  for (std::size_t offset = 0; offset + sizeof(void*) <= header.code->parameter_bytes; offset += sizeof(void*)) {
    const void* argument = nullptr;
    std::memcpy(&argument, header.parameters() + offset, sizeof argument);
    watch_address(argument);
  }
}

void close_watched_memory() {
  if (watch().watched.empty()) return;
  if (!has_pending_work()) {
    forget_host_accesses();
    return open_watched_memory();
  }
  for (const allocation_state* each : watch().watched) {
    if (is_shared_with_host(each) && (each->is_accessible || watch().partly_open.contains(each)))
      make_inaccessible(*each);
  }
  watch().partly_open.clear();
}

void note_host_access(const allocation_state& home, const void* address, bool is_write, const void* site) {
  // The runtime's own code may read an argument there.
  if (holds_device_lock()) return make_accessible(home);
  const device_lock lock;
  watch().is_in_fault = true;
  if (!watch().watched.contains(&home) || home.is_accessible || !open_page(address, is_write))
    return make_accessible(home);
  watch().partly_open.insert(&home);
  watch().accesses.insert_or_assign({number_of(address), is_write}, host_access{site, end_of_all()});
  has_host_accesses = true;
}

void note_host_buffer(const void* start, std::size_t bytes, bool is_write, const void* site) {
  const allocation_state* home = allocation_at(start);
  if (!is_shared_with_host(home)) return;
  const std::uintptr_t end = std::min(number_of(start) + bytes, number_of(home->address()) + home->bytes);
  for (std::uintptr_t next = number_of(start); next < end && !home->is_accessible;
       next += page_bytes - next % page_bytes)
    note_host_access(*home, pointer_to(next), is_write, site);
}

bool take_fault() { return std::exchange(watch().is_in_fault, false); }

void forget_host_accesses() {
  watch().accesses.clear();
  has_host_accesses = false;
}

void compare_with_host(executor& x, const access_shape& shape, const places& found) {
  if (found.global == 0) return;
  const auto first = static_cast<unsigned>(std::countr_zero(found.global));
  const op& made_by = op_at(x.site());
  if (made_by.is_volatile || made_by.source->opcode.find(".sys") != std::string_view::npos) {
    if (is_shared_with_host(allocation_at(found.at[first]))) forget_host_accesses();
    return;
  }
  for_each_bit(found.global, [&](unsigned lane) {
    compare_range(x.launch, {found.at[lane], shape.bytes}, writes(shape.kind), x.site(), [&] {
      return access_lines(x.thread_at(lane), {found.at[lane], shape.bytes, 1, shape.kind, x.site()});
    });
  });
}

void compare_with_host(const task& started) {
  const operation& work = *started.work;
  if (work.type == cudaGraphNodeTypeHost) {
    // It may wait for a host thread, which must then not be waiting for the device's lock in a fault.
    for (const allocation_state* each : watch().watched) make_accessible(*each);
    return forget_host_accesses();
  }
  for (const bool is_write : {false, true}) {
    compare_range(started, is_write ? work.written : work.read, is_write, work.site, [&] {
      return formatted("  %s %s managed or pinned memory\n", work.name, is_write ? "writes" : "reads") +
             source_lines(work.site);
    });
  }
}

}  // namespace lockstep::detail::ptx
