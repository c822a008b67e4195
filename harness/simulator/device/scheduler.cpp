#include "device/scheduler.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "device/interpreter_calls.hpp"
#include "device/large_device.hpp"
#include "device/lock.hpp"
#include "device/ordering.hpp"
#include "device/report.hpp"
#include "device/settings.hpp"
#include "device/streams.hpp"

namespace lockstep::detail::engine {
namespace {

using simulator::schedule;

struct room {
  int blocks, warps;
  std::size_t shared_bytes;

  [[nodiscard]] int blocks_that_fit(int block_warps, std::size_t block_bytes) const {
    const int fit = std::min(blocks, warps / block_warps);
    if (block_bytes == 0) return fit;
    return static_cast<int>(std::min(static_cast<std::size_t>(fit), shared_bytes / block_bytes));
  }
};

struct machine {
  std::vector<task*> running;
  std::vector<room> multiprocessors;
  std::vector<block*> resident, spare;
  std::size_t blocks_made = 0;
  std::size_t last_visited = 0;
  bool in_turn = false;         // the last block visited belongs to a launch that is not shuffled
  std::uint64_t last_wake = 0;  // the last change that the polling warps have had a chance to see
  std::uint64_t futile_wakes = 0;
  std::deque<ended_launch> ended;
};

machine& state() {
  static auto* const one = new machine;
  return *one;
}

room empty_multiprocessor() {
  const simulator::device& device = chosen.device;
  return {device.blocks_per_multiprocessor, device.threads_per_multiprocessor / 32,
          device.shared_bytes_per_multiprocessor};
}

unsigned thread_count(dim3 size) { return size.x * size.y * size.z; }
int warps_of(const simt::launch_config& config) { return static_cast<int>((thread_count(config.block) + 31) / 32); }

block& spare_block() {
  if (state().spare.empty()) {
    state().spare.push_back(new block);
    state().spare.back()->shared_offset = state().blocks_made++ * shared_slot_bytes + most_shared_bytes / 2;
  }
  block& taken = *state().spare.back();
  state().spare.pop_back();
  return taken;
}

void start_warp(block& owner, unsigned index) {
  const dim3 size = owner.launch->work->config.block;
  const unsigned count = std::min(32U, thread_count(size) - 32 * index);
  warp& lanes = owner.warps[index];
  lanes.lanes = &owner.threads[std::size_t{32} * index];
  lanes.index = index;
  lanes.members = lanes.live = lanes.ready = ~lane_mask{0} >> (32 - count);
  lanes.now = 1;
  lanes.synced = 0;
  lanes.partly_synced.clear();
  lanes.clocks_differ = false;
  uint3 place = coordinates(32 * index, size);
  for (unsigned lane = 0; lane < count; ++lane) {
    lanes.lanes[lane] = {&lanes, &owner, place, 32 * index + lane, owner.actor, owner.launch->floor};
    if (++place.x == size.x) place = coordinates(32 * index + lane + 1, size);
  }
}

void start_block(task& launch, std::size_t multiprocessor) {
  const simt::launch_config& config = launch.work->config;
  room& free = state().multiprocessors[multiprocessor];
  free = {free.blocks - 1, free.warps - warps_of(config), free.shared_bytes - config.shared_bytes};

  const std::uint32_t number = launch.start_order[launch.started_blocks++];
  block& started = spare_block();
  started.launch = &launch;
  started.actor = launch.first_actor + number;
  started.index = coordinates(number, config.grid);
  started.multiprocessor = multiprocessor;
  started.shared_bytes = config.shared_bytes;
  std::memset(pointer_to(space.checked + started.shared_offset), poison, config.shared_bytes);
  started.live = started.holding_next_kernel = static_cast<int>(thread_count(config.block));
  started.warp_count = static_cast<unsigned>(warps_of(config));
  started.threads.resize(thread_count(config.block));
  if (started.warps.size() < started.warp_count) started.warps.resize(started.warp_count);
  for (unsigned index = 0; index < started.warp_count; ++index) start_warp(started, index);
  started.ready = ~0U >> (32 - started.warp_count);
  started.polling = 0;
  started.last_warp = launch.order == schedule::reversed ? 0 : 31;
  // It may first get far enough to take a ticket or a lock.
  const bool starved = launch.order == schedule::starved && number == launch.starved_block;
  started.turns_until_starved = starved ? static_cast<int>(random_below(4 * std::size_t{started.warp_count})) : -1;
  started.starved_turns_left = 512;
  started.synced = 1;
  started.clocks_differ = started.released = false;
  state().resident.push_back(&started);
  note_progress();
}

void place_blocks() {
  for (task* launch : state().running) {
    const simt::launch_config& config = launch->work->config;
    const auto fit = [&](const room& free) { return free.blocks_that_fit(warps_of(config), config.shared_bytes); };
    const std::vector<room>& rooms = state().multiprocessors;
    if (config.cooperative && launch->started_blocks == 0) {
      const int places = std::transform_reduce(rooms.begin(), rooms.end(), 0, std::plus{}, fit);
      if (static_cast<std::uint32_t>(places) < launch->actors) continue;
    }
    while (launch->started_blocks < launch->actors) {
      const auto emptiest = std::ranges::max_element(rooms, {}, fit);
      if (fit(*emptiest) == 0) break;
      start_block(*launch, static_cast<std::size_t>(emptiest - rooms.begin()));
    }
  }
}

void end_kernel(task& launch) {
  if (state().ended.size() == 65536) state().ended.pop_front();
  state().ended.push_back({launch.work->kernel, launch.work->config, launch.counted});
  std::erase(state().running, &launch);
  if (state().running.empty()) forget_clocks();
  launch.start_order = {};
  end_task(launch);
}

void end_block(block& ended) {
  task& launch = *ended.launch;
  room& free = state().multiprocessors[ended.multiprocessor];
  free = {free.blocks + 1, free.warps + static_cast<int>(ended.warp_count), free.shared_bytes + ended.shared_bytes};
  std::erase(state().resident, &ended);
  state().spare.push_back(&ended);
  if (++launch.ended_blocks == launch.actors) end_kernel(launch);
  place_blocks();
}

// Up to `most`, with small and large numbers about equally likely.
std::uint32_t random_length(std::size_t most) { return 1 + random_below(most >> random_below(std::bit_width(most))); }

// The next of a set of warps under a schedule, going round from the last one.
unsigned pick(std::uint32_t candidates, schedule order, unsigned last) {
  if (order == schedule::reversed) {
    return (last - 1 - static_cast<unsigned>(std::countl_zero(std::rotr(candidates, static_cast<int>(last))))) % 32;
  }
  const unsigned from = (order == schedule::in_order ? last + 1 : random_bits()) % 32;
  return (from + static_cast<unsigned>(std::countr_zero(std::rotr(candidates, static_cast<int>(from))))) % 32;
}

void run_warp(block& owner) {
  const schedule order = owner.launch->order;
  owner.last_warp = pick(owner.ready & ~owner.polling, order, owner.last_warp);
  warp& lanes = owner.warps[owner.last_warp];
  const std::uint32_t bit = 1U << lanes.index;
  // The lanes of a round share a slice, which keeps them together as they mostly are on a GPU.
  cpu.slice = one_in(8) ? random_length(64) : 256;
  cpu.yield_at_shared_atomics = one_in(4);
  // A lane that pauses sits out the rest of the turn. Otherwise lanes that poll out of step would never all be paused,
  // and would keep a starved block from ever running.
  lanes.paused = 0;
  for (std::uint32_t rounds = random_length(32); rounds > 0; --rounds) {
    ptx::run_round(lanes);
    if (lanes.ready == 0) {
      owner.ready &= ~bit;
      break;
    }
    if ((lanes.ready & ~lanes.paused) == 0) {
      owner.polling |= bit;
      break;
    }
  }
}

bool is_starved(const block& each) { return each.turns_until_starved == 0; }

// Staying with one block for some turns keeps its registers and shadows in the cache.
bool visit_a_block(bool starved) {
  machine& self = state();
  const std::size_t count = self.resident.size();
  const std::size_t from = self.in_turn ? self.last_visited + 1 : random_below(count);
  for (std::size_t i = from; i < from + count; ++i) {
    block& each = *self.resident[i % count];
    const auto can_run = [&] { return (each.ready & ~each.polling) != 0 && is_starved(each) == starved; };
    if (!can_run()) continue;
    self.last_visited = i % count;
    self.in_turn = each.launch->order == schedule::in_order || each.launch->order == schedule::reversed;
    for (std::uint32_t turns = starved ? 1 : random_length(256); turns > 0 && can_run(); --turns) {
      run_warp(each);
      if (each.turns_until_starved > 0) --each.turns_until_starved;
    }
    // Each such turn costs a round of polling by all the others, which a block that takes many tiles would multiply.
    if (starved && --each.starved_turns_left == 0) each.turns_until_starved = -1;
    if (each.live == 0) end_block(each);
    if (cpu.steps - cpu.last_progress > chosen.step_limit) report_deadlock(deadlock::step_limit);
    return true;
  }
  return false;
}

bool wake_polling_warps() {
  if (state().last_wake != cpu.last_change) state().futile_wakes = 0;
  state().last_wake = cpu.last_change;
  std::uint32_t woken = 0;
  for (block* each : state().resident) woken |= std::exchange(each->polling, 0);
  return woken != 0;
}

}  // namespace

void start_kernel(task& launch) {
  if (state().running.empty()) {
    state().multiprocessors.assign(static_cast<std::size_t>(chosen.device.multiprocessors), empty_multiprocessor());
    state().last_visited = ~std::size_t{0};
    state().in_turn = true;
    state().last_wake = cpu.steps++;
  }
  constexpr schedule mix[] = {schedule::in_order, schedule::reversed, schedule::shuffled, schedule::starved};
  launch.order = chosen.order == schedule::mixed ? mix[random_below(std::size(mix))] : chosen.order;
  std::vector<std::uint32_t>& blocks = launch.start_order;
  blocks.resize(launch.actors);
  std::iota(blocks.begin(), blocks.end(), 0);
  if (launch.order == schedule::reversed) {
    std::ranges::reverse(blocks);
  } else if (launch.order != schedule::in_order) {
    for (std::size_t i = blocks.size(); i > 1; --i) std::swap(blocks[i - 1], blocks[random_below(i)]);
    launch.starved_block = blocks[random_length(blocks.size()) - 1];
  }
  ptx::before_blocks_start(launch);
  state().running.push_back(&launch);
  place_blocks();
}

bool run_busy_warps() {
  if (state().resident.empty()) return false;
  // Now and then the others get a turn regardless: a busy warp may be waiting for them in a way that does not show.
  if (one_in(256 + 8 * state().resident.size())) {
    wake_polling_warps();
    if (visit_a_block(true)) return true;
  }
  const auto changed = [] { return state().last_wake != cpu.last_change; };
  // Each wake costs a visit to every block that polls.
  if (changed() && one_in(4 + 2 * state().resident.size())) wake_polling_warps();
  return visit_a_block(false) || (changed() && wake_polling_warps());
}

void run_waiting_warps() {
  if (visit_a_block(true)) return;
  if (!wake_polling_warps()) report_deadlock(deadlock::all_held);
  if (++state().futile_wakes > 64 && cpu.steps - cpu.last_change > most_steps_without_change)
    report_deadlock(deadlock::all_waiting);
}

void end_thread(thread& self) {
  warp& lanes = *self.its_warp;
  block& owner = *self.its_block;
  lanes.live &= ~self.bit();
  lanes.ready &= ~self.bit();
  --owner.live;
  ++cpu.steps;
  note_progress();
  let_next_start(self);
}

void make_ready(warp& lanes, lane_mask woken) {
  if (woken == 0) return;
  lanes.ready |= woken;
  lanes.lanes->its_block->ready |= 1U << lanes.index;
}

const std::vector<block*>& resident() { return state().resident; }

std::deque<ended_launch> take_ended_launches() { return std::exchange(state().ended, {}); }

int resident_blocks(int threads, std::size_t shared_bytes) {
  const device_lock lock;
  if (threads < 1 || threads > chosen.device.threads_per_block) return 0;
  if (shared_bytes > chosen.device.shared_bytes_per_block) return 0;
  return empty_multiprocessor().blocks_that_fit((threads + 31) / 32, shared_bytes);
}

lack_of_room judge_lack_of_room(const simt::launch_config& config, std::uint64_t blocks) {
  room each = empty_multiprocessor();
  each.blocks = large_device::blocks_per_multiprocessor;
  const int places = large_device::multiprocessors * each.blocks_that_fit(warps_of(config), config.shared_bytes);
  if (blocks > static_cast<std::uint64_t>(places)) return {remedy::more_multiprocessors, ""};
  return {remedy::more_multiprocessors | remedy::large_device, ", though an H200 would hold so many"};
}

void let_next_start(thread& self) {
  if (std::exchange(self.let_next_start, true) || --self.its_block->holding_next_kernel != 0) return;
  task& launch = *self.its_block->launch;
  if (++launch.yielded_blocks == launch.actors) look_for_work();
}

}  // namespace lockstep::detail::engine
