#include "device/report.hpp"

#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <set>
#include <span>

#include "device/allocations.hpp"
#include "device/interpreter_calls.hpp"
#include "device/scheduler.hpp"
#include "device/settings.hpp"
#include "device/sites.hpp"
#include "device/streams.hpp"

namespace lockstep::detail::engine {
namespace {

std::string text_of(uint3 place) { return formatted("(%u, %u, %u)", place.x, place.y, place.z); }

std::string kernel_line(const operation& launch) {
  return "  kernel " + ptx::kernel_name(launch.kernel) + ", grid " + text_of(launch.config.grid) + ", block " +
         text_of(launch.config.block) + "\n";
}

std::string action_lines(uint3 block_index, uint3 thread_index, const std::string& action, const void* site) {
  return "  block " + text_of(block_index) + " thread " + text_of(thread_index) + " " + action + "\n" +
         source_lines(site);
}

std::string action_lines(const operation& work, const std::string& action) {
  return formatted("  %s %s\n", work.name, action.c_str()) + source_lines(work.site);
}

const char* verb_of(access_kind kind, const void* site) {
  if (!is_plain(kind) && ptx::is_volatile_access(site))
    return writes(kind) ? "makes a volatile write of" : "makes a volatile read of";
  constexpr const char* verbs[] = {"reads",
                                   "writes",
                                   "atomically reads",
                                   "atomically writes",
                                   "atomically, at block scope, reads",
                                   "atomically, at block scope, writes"};
  return verbs[static_cast<std::size_t>(kind)];
}

std::string place_of(const volatile void* address, const block* owner) {
  const std::size_t offset = offset_of(address);
  if (offset < shared_span && owner != nullptr) return ptx::place_text(*owner, address);
  if (const allocation_state* home = allocation_at(address)) {
    return formatted("offset %td of an allocation of %zu bytes", static_cast<std::ptrdiff_t>(offset - home->offset),
                     home->bytes);
  }
  return formatted("address 0x%zx, which is not device memory", number_of(address));
}

std::string text_of(const memory_access& made, const block* owner) {
  return formatted("%s %zu byte%s at ", verb_of(made.kind, made.site), made.bytes, made.bytes == 1 ? "" : "s") +
         place_of(made.address, owner);
}

[[noreturn]] void fail_at_address(const volatile void* address, std::string details) {
  const allocation_state* home = allocation_at(address);
  if (home == nullptr) fail("out of bounds", details);
  details += "  the memory was allocated\n" + source_lines(home->allocated_at);
  if (home->freed) fail("use after free", details + "  and freed\n" + source_lines(home->freed_at));
  if (home->live_bytes == 0) fail("race between streams", details + "  but its stream has not yet got that far\n");
  fail("out of bounds", details);
}

std::string wait_of(const thread& self) {
  const warp& lanes = *self.its_warp;
  if ((lanes.in_collective & self.bit()) != 0) {
    return formatted("waits in %s with mask 0x%08x", name_of(lanes.kinds[self.lane()]), lanes.masks[self.lane()]);
  }
  if ((lanes.ready & self.bit()) != 0) return self.site == nullptr ? "has not run yet" : "is looping";
  return "waits at a barrier";
}

// A collective is stuck for good when nothing in its warp can run: no barrier can open without its lanes.
void report_stuck_collective(const warp& lanes) {
  if (lanes.in_collective == 0 || lanes.ready != 0) return;
  const thread& self = lanes.lanes[std::countr_zero(lanes.in_collective)];
  for_each_bit(lanes.masks[self.lane()] & lanes.live, [&](unsigned lane) {
    const thread& other = lanes.lanes[lane];
    if (wait_of(other) == wait_of(self)) return;
    fail("wrong mask", kernel_line(self) + action_lines(self, wait_of(self), self.site) +
                           "  but of the lanes in that mask\n" + action_lines(other, wait_of(other), other.site));
  });
}

// One thread for each place at which threads are stuck.
std::string stuck_threads(remedy_set& remedies) {
  std::string text;
  std::set<const void*> places;
  std::set<const task*> launches;
  for (const block* each : resident()) {
    const task& launch = *each->launch;
    if (launches.insert(&launch).second) {
      const std::uint32_t left_out = launch.actors - launch.started_blocks;
      const lack_of_room lack = judge_lack_of_room(launch.work->config, launch.actors);
      if (left_out != 0) remedies |= lack.remedies | remedy::blocks_in_order;
      text += kernel_line(*launch.work) +
              formatted("  of its blocks %u have ended, %u are resident and %u cannot start", launch.ended_blocks,
                        launch.started_blocks - launch.ended_blocks, left_out) +
              (left_out != 0 ? lack.remark : "") + "\n";
    }
    for (const thread& member : each->threads) {
      if ((member.its_warp->live & member.bit()) != 0 && places.size() < 8 && places.insert(member.site).second) {
        text += action_lines(member, wait_of(member), member.site);
      }
    }
  }
  return text;
}

}  // namespace

std::string formatted(const char* format, ...) {  // the compiler checks the format
  std::array<char, 512> text{};
  std::va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(text.data(), text.size(), format, arguments);
  va_end(arguments);
  return text.data();
}

std::string kernel_line(const thread& self) { return kernel_line(*self.its_block->launch->work); }

std::string action_lines(const thread& self, const std::string& action, const void* site) {
  return action_lines(self.its_block->index, self.index, action, site);
}

std::string access_lines(const thread& self, const memory_access& made) {
  return kernel_line(self) + action_lines(self, text_of(made, self.its_block), made.site);
}

std::string earlier_lines(const access_record& earlier, const task* current) {
  const task& launch = *task_of(earlier.actor);
  const simt::launch_config& config = launch.work->config;
  return "  and nothing orders that with an earlier access:\n" + (&launch != current ? kernel_line(*launch.work) : "") +
         action_lines(coordinates(earlier.actor - launch.first_actor, config.grid),
                      coordinates(earlier.rank, config.block),
                      verb_of(static_cast<access_kind>(earlier.kind), sites[earlier.site]) + std::string(" it"),
                      sites[earlier.site]);
}

const char* name_of(collective kind) {
  constexpr const char* names[] = {"__syncwarp",
                                   "a matrix's load or store",
                                   "a matrix product or transposition",
                                   "a shuffle",
                                   "__ballot_sync",
                                   "__all_sync",
                                   "__any_sync",
                                   "__uni_sync",
                                   "__match_any_sync",
                                   "__match_all_sync",
                                   "__reduce_add_sync",
                                   "__reduce_min_sync",
                                   "__reduce_max_sync",
                                   "__reduce_and_sync",
                                   "__reduce_or_sync",
                                   "__reduce_xor_sync"};
  return names[static_cast<std::size_t>(kind)];
}

void fail(const char* title, const std::string& details, remedy_set remedies) {
  std::fflush(nullptr);
  if (ptx::log_finding(title, details, remedies)) std::_Exit(EXIT_FAILURE);
  std::fprintf(stderr, "lockstep simulator: %s\n%s", title, details.c_str());
  std::fprintf(stderr, "  to replay, set LOCKSTEP_SIM_SEED=%s", std::to_string(chosen.first_seed).c_str());
  if (chosen.seed != chosen.first_seed) {
    std::fprintf(stderr, " (the program has since called set_seed(%s))", std::to_string(chosen.seed).c_str());
  }
  std::fputs("\n", stderr);
  std::_Exit(EXIT_FAILURE);
}

void report(const thread& self, const void* site, const char* title, const std::string& action) {
  fail(title, kernel_line(self) + action_lines(self, action, site));
}

void report_bad_address(const thread& self, const memory_access& made) {
  fail_at_address(made.address, access_lines(self, made));
}

void report_bad_address(const operation& work, const memory_range& range) {
  fail_at_address(range.start,
                  action_lines(work, formatted("touches %zu bytes at ", range.bytes) + place_of(range.start, nullptr)));
}

const char* race_title(const thread& self, const memory_access& made, const access_record& earlier) {
  const task& launch = *self.its_block->launch;
  const task* other = task_of(earlier.actor);
  const char* title = "race between streams";
  if (offset_of(made.address) < shared_span) {
    title = "shared-memory race";
  } else if (other == &launch) {
    title = earlier.actor == self.actor ? "global-memory race" : "race between blocks";
  } else if (other->queue == launch.queue) {
    title = "race in a dependent launch";
  }
  return title;
}

void report_race(const thread& self, const memory_access& made, const operation& copy) {
  fail("race between streams", access_lines(self, made) + "  and nothing orders that with another stream, where\n" +
                                   action_lines(copy, "touches it"));
}

void report_race(const operation& work, std::size_t offset, const access_record& earlier) {
  fail("race between streams", action_lines(work, "touches " + place_of(pointer_to(space.checked + offset), nullptr)) +
                                   earlier_lines(earlier, nullptr));
}

void report_race(const operation& first, const operation& second) {
  fail("race between streams", action_lines(second, "touches memory") +
                                   "  and nothing orders that with another stream, where\n" +
                                   action_lines(first, "touches it too"));
}

void report_deadlock(deadlock kind) {
  for (const block* each : resident()) {
    for (const warp& lanes : std::span(each->warps.data(), each->warp_count)) report_stuck_collective(lanes);
  }
  constexpr const char* causes[] = {
      "  no thread can run\n", "  every thread waits, and nothing changes\n",
      "  the threads have passed the step limit without progress (see lockstep::simulator::set_step_limit)\n"};
  remedy_set remedies = kind == deadlock::step_limit ? remedy::higher_step_limit : 0;
  const std::string threads = stuck_threads(remedies);
  fail("deadlock", causes[static_cast<std::size_t>(kind)] + threads, remedies);
}

void report_refused_launch(const operation& launch, const std::string& cause, remedy_set remedies) {
  // A launch through a library lies several calls below the user's line.
  const std::string details =
      kernel_line(launch) +
      formatted("  with %zu bytes of shared memory: %s\n", launch.config.shared_bytes, cause.c_str()) +
      source_lines_and_callers(launch.site);
  if (ptx::log_finding("invalid launch", details, remedies)) return;
  std::fprintf(stderr, "lockstep simulator: invalid launch\n%s", details.c_str());
}

}  // namespace lockstep::detail::engine
