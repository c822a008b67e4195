#include "interpreter/executor.hpp"

#include "device/scheduler.hpp"
#include "device/settings.hpp"
#include "interpreter/clusters.hpp"
#include "interpreter/findings.hpp"
#include "interpreter/memory.hpp"
#include "interpreter/races.hpp"
#include "interpreter/synchronisation.hpp"
#include "interpreter/undefined.hpp"

namespace lockstep::detail::ptx {
namespace {

// As a table, so that loops over the lanes need no shift by a different amount in each.
constexpr row lane_bits = [] {
  row bits{};
  for (std::size_t lane = 0; lane < 32; ++lane) bits[lane] = word{1} << lane;
  return bits;
}();

// The path that is furthest behind runs first, so that it catches up with the others where their branches join.
bool is_behind(const path& first, const path& second) {
  const call_frame *one = first.frame, *other = second.frame;
  std::uint32_t at_one = first.next, at_other = second.next;
  while (one != other) {
    const bool lifts_one = one->depth >= other->depth, lifts_other = other->depth >= one->depth;
    if (lifts_one) at_one = std::exchange(one, one->caller)->call_index;
    if (lifts_other) at_other = std::exchange(other, other->caller)->call_index;
  }
  if (at_one == at_other) return first.frame->depth < second.frame->depth;
  return one->code->ops[at_one].rank < one->code->ops[at_other].rank;
}

void begin_block(block_state& made, const block& owner) {
  const launch_header& header = header_of(*owner.launch);
  made.actor = owner.actor;
  made.written_after = made.reads_logged_after = made.fencing_warps = 0;
  made.memory_barriers.clear();
  made.proxy_fences = {};
  if (made.warps.size() < owner.warp_count) made.warps.resize(owner.warp_count);
  for (unsigned index = 0; index < owner.warp_count; ++index) {
    warp_state& each = made.warps[index];
    each.paths.assign(1, {&header.code->root(), 0, owner.warps[index].members});
    each.marks.clear();
    each.local_marks.clear();
    each.unwritten_local.clear();
    each.copies.clear();
    each.lacks_grid_workspace = false;
    each.parted_at = nullptr;
    each.polls = {};
    for (recent_load& load : each.recent_loads) load.lanes = 0;
    if (header.uses_clusters()) each.cluster_arrivals = {};
  }
  for (named_barrier& barrier : made.barriers) {
    if (barrier.threads != 0) barrier = {};
  }
  forget_writes(owner.shared_offset, owner.shared_bytes);
  if (header.code->uses_reserved_memory) {
    const std::size_t reserved = owner.shared_offset + reserved_shared_offset;
    clear_memory(pointer_to(space.checked + reserved), reserved_shared_memory.bytes);
    forget_accesses(reserved, reserved_shared_memory.bytes);
  }
  if (header.cluster_size() > 1) forget_accesses(owner.shared_offset, owner.shared_bytes);
}

}  // namespace

block_state& state_of(const block& owner) {
  static auto* const by_slot = new std::deque<block_state>;
  const std::size_t number = owner.shared_offset / shared_slot_bytes;
  if (number >= by_slot->size()) by_slot->resize(number + 1);
  block_state& found = (*by_slot)[number];
  if (found.actor != owner.actor) begin_block(found, owner);
  return found;
}

[[gnu::noinline]] void copy_lanes(row& to, const row& from, lane_mask mask) {
#pragma GCC ivdep
  for (std::size_t lane = 0; lane < 32; ++lane)
    to[lane] ^= (to[lane] ^ from[lane]) & ((lane_bits[lane] & mask) != 0 ? ~word{0} : 0);
}

executor::executor(warp& running)
    : lanes(running),
      owner(*running.lanes->its_block),
      launch(*owner.launch),
      header(header_of(launch)),
      block_data(state_of(owner)),
      state(block_data.warps[running.index]) {}

void executor::make_room(const call_frame& frame) {
  const std::size_t registers = frame.first_register + frame.code->registers;
  const std::size_t chunks = (frame.first_local + frame.code->local_bytes) / 16;
  if (state.registers.size() < registers) state.registers.resize(registers);
  if (state.local.size() < chunks) state.local.resize(chunks);
  if (tracks_local_writes()) state.unwritten_local.resize(state.local.size());
  if (tracks_undefined()) start_tracking(*this);
  registers_ = state.registers.data() + running_.frame->first_register;
}

void executor::take_path(lane_mask runnable) {
  std::vector<path>& paths = state.paths;
  const path* chosen_path = nullptr;
  for (const path& each : paths) {
    if ((each.lanes & runnable) != 0 && (chosen_path == nullptr || is_behind(each, *chosen_path))) chosen_path = &each;
  }
  // The path behind may be waiting for another, in a way that does not show.
  if (state.turns_apart > 64) {
    state.turns_apart = 0;
    if (const path& other = paths[random_below(paths.size())]; (other.lanes & runnable) != 0) chosen_path = &other;
  }
  running_ = {chosen_path->frame, chosen_path->next, 0};
  const std::vector<op>& ops = running_.frame->code->ops;
  meets_at_ = ~0U;
  for (path& each : paths) {
    if (each.frame != running_.frame || (each.lanes & runnable) == 0) continue;
    if (each.next == running_.next) {
      running_.lanes |= each.lanes & runnable;
      each.lanes &= ~runnable;
    } else if (each.next > running_.next) {
      meets_at_ = std::min(meets_at_, each.next);
    }
  }
  std::erase_if(paths, [](const path& each) { return each.lanes == 0; });
  alone_ = running_.lanes == runnable;
  if (alone_) state.turns_apart = 0;
  // To fall through to an instruction that is not the next in rank is as good as a jump.
  for (std::uint32_t at = running_.next + 1; !alone_ && at < meets_at_ && at < ops.size(); ++at) {
    if (ops[at].rank != ops[at - 1].rank + 1 || at - running_.next == 64) meets_at_ = at;
  }
  make_room(*running_.frame);
  constants_ = running_.frame->code->constants.data();
}

lane_mask executor::lanes_of(const op& guarded) {
  if (tracks_undefined()) check_guard(*this, guarded, running_.lanes);
  const row& guard = (*this)[guarded.guard];
  word bits = 0;
  for (std::size_t lane = 0; lane < 32; ++lane) bits |= -(guard[lane] & 1) & lane_bits[lane];
  const auto holds = static_cast<lane_mask>(bits);
  return running_.lanes & (guarded.guard_negated ? ~holds : holds);
}

void executor::run_path() {
  const op* const ops = running_.frame->code->ops.data();
  interrupted_ = false;
  do {
    const op& next = ops[running_.next++];
    --budget_;
    const lane_mask mask = next.guard == no_slot ? running_.lanes : lanes_of(next);
    if (mask == 0) continue;
    if (tracks_undefined()) [[unlikely]]
      propagate(*this, next, mask);
    next.run(*this, next, mask);
  } while (!interrupted_ && running_.next != meets_at_ && budget_ > 0);
}

void executor::run_slice() {
  budget_ = static_cast<std::int64_t>(cpu.slice);
  try {
    while (budget_ > 0 && !yields_ && (lanes.ready & ~lanes.paused) != 0) {
      take_path(lanes.ready & ~lanes.paused);
      run_path();
      if (running_.lanes != 0) state.paths.push_back(running_);
    }
  } catch (const unsupported& what) {
    refuse(what.what(), kernel_line(*lanes.lanes) + (running_.next != 0 ? device_lines(site()) : ""));
  } catch (const malformed& what) {
    reject_program(what.what());
  }
  if (yields_ && !alone_) ++state.turns_apart;
  const auto executed = cpu.slice - static_cast<std::uint64_t>(budget_);
  instructions_executed += executed;
  cpu.steps += executed;
  // For the report of a deadlock.
  if (const lane_mask looping = running_.lanes & lanes.ready; looping != 0 && cpu.steps - cpu.last_progress > 10'000) {
    for_each_bit(looping, [&](unsigned lane) { thread_at(lane).site = site_at(frame(), running_.next); });
  }
}

void executor::jump(lane_mask mask, const call_frame& frame, std::uint32_t next) {
  if (mask == running_.lanes && &frame == running_.frame) {
    running_.next = next;
    interrupted_ |= !alone_;
    return;
  }
  state.paths.push_back({&frame, next, mask});
  running_.lanes &= ~mask;
  interrupted_ = true;
}

void executor::exit(lane_mask mask) {
  running_.lanes &= ~mask;
  interrupted_ = true;
  if (header.uses_clusters()) leave_cluster(*this, mask);
  for_each_bit(mask, [&](unsigned lane) { end_thread(thread_at(lane)); });
  complete_collectives(*this);
  complete_barriers(*this);
  if (owner.live == 0 && launch.ended_blocks + 1 == launch.actors) judge_deferred_races(launch);
}

void executor::hold(lane_mask mask, const op& by) {
  const void* const here = site();
  for_each_bit(mask, [&](unsigned lane) {
    state.held[lane] = {&by, frame().first_register};
    thread_at(lane).site = here;
  });
  lanes.ready &= ~mask;
  interrupted_ = true;
}

void executor::pause(lane_mask mask) {
  lanes.paused |= mask;
  interrupted_ = true;
}

void run_round(warp& lanes) {
  executor(lanes).run_slice();
  show_progress(*lanes.lanes->its_block->launch);
}

}  // namespace lockstep::detail::ptx
