// The state of resident blocks, their warps and their threads.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

#include "device/operation.hpp"

namespace lockstep::detail::engine {

struct warp;
struct block;

using lane_mask = std::uint32_t;

enum class collective : std::uint8_t {
  sync,
  matrix_transfer,
  matrix_arithmetic,
  shuffle,
  ballot,
  all,
  any,
  uniform,
  match_any,
  match_all,
  add,
  min,
  max,
  bit_and,
  bit_or,
  bit_xor
};

struct thread {
  warp* its_warp = nullptr;
  block* its_block = nullptr;
  uint3 index{};
  std::uint32_t rank = 0;
  actor_id actor = 0;
  actor_id floor = 0;
  const void* site = nullptr;  // where it last waited
  vector_clock acquired = 0;
  vector_clock observed_in_block = 0, observed_in_device = 0;  // by relaxed reads; a fence acquires them
  vector_clock fenced_in_block = 0, fenced_in_device = 0;      // relaxed writes release them
  bool let_next_start = false;

  [[nodiscard]] unsigned lane() const { return rank % 32; }
  [[nodiscard]] lane_mask bit() const { return lane_mask{1} << lane(); }
};

struct warp {
  thread* lanes = nullptr;
  unsigned index = 0;
  lane_mask members = 0, live = 0;
  lane_mask ready = 0;   // not held by a barrier or collective
  lane_mask paused = 0;  // are waiting for another thread, until the warp's next turn

  lane_mask in_collective = 0;  // held by a collective
  std::array<lane_mask, 32> masks{};
  std::array<collective, 32> kinds{};
  std::array<std::uint8_t, 32> sources{};
  std::array<std::uint64_t, 32> values{};

  std::uint32_t now = 1;     // the warp's clock, which advances at each barrier and release
  std::uint32_t synced = 0;  // a __syncwarp orders the warp's accesses before this time with all later ones
  // After a __syncwarp of some lanes: lane j's accesses before [i][j] happen before lane i's next.
  std::vector<std::array<std::uint32_t, 32>> partly_synced;
  bool clocks_differ = false;  // or may, among its lanes
};

struct block {
  task* launch = nullptr;
  actor_id actor = 0;
  uint3 index{};
  std::size_t multiprocessor = 0;
  std::size_t shared_offset = 0, shared_bytes = 0;
  std::vector<thread> threads;
  std::vector<warp> warps;  // keeps those of an earlier, larger block, with their memory
  unsigned warp_count = 0;
  int live = 0;
  int holding_next_kernel = 0;  // live threads that have not let it start

  std::uint32_t ready = 0;    // warps with a ready lane
  std::uint32_t polling = 0;  // warps whose ready lanes all wait for another thread
  unsigned last_warp = 0;
  int turns_until_starved = -1;
  int starved_turns_left = 0;

  std::uint32_t synced = 1;  // the time of the latest barrier
  bool clocks_differ = false;
  bool released = false;  // it has made a release on its shared memory
};

template <class Action>
void for_each_bit(std::uint32_t bits, Action action) {
  for (; bits != 0; bits &= bits - 1) action(static_cast<unsigned>(std::countr_zero(bits)));
}

struct processor {
  std::uint64_t steps = 0;
  std::uint64_t slice = 0;  // instructions that a warp may run before the next takes over
  bool yield_at_shared_atomics = false;
  std::uint64_t last_change = 0;    // the step at which something that a thread might wait for last happened
  std::uint64_t last_progress = 0;  // the same for things that can happen only so often
  std::uint64_t cycles_slept = 0;
};

inline constinit processor cpu;

// When all threads poll and nothing has changed for so many steps, they are deadlocked.
inline constexpr std::uint64_t most_steps_without_change = 2'000'000;

inline void note_change() { cpu.last_change = cpu.steps; }
inline void note_progress() { cpu.last_change = cpu.last_progress = cpu.steps; }

}  // namespace lockstep::detail::engine
