// Runs the lanes of a warp together. Lanes that have diverged are on several paths, which merge when they meet.
#pragma once

#include <deque>
#include <unordered_map>

#include "interpreter/program.hpp"
#include "interpreter/source_lines.hpp"

namespace lockstep::detail::ptx {

// What an operation's `arguments` hold before the kernel's parameters.
struct alignas(128) launch_header {
  kernel* code = nullptr;
  std::size_t dynamic_shared_bytes = 0;
  dim3 cluster = 1;
  bool has_clusters = false;
  bool is_checked = true;          // for races and undefined values; bounds always are
  void* grid_workspace = nullptr;  // for the barrier of a cooperative launch

  // In a launch without clusters, each block is one.
  [[nodiscard]] bool uses_clusters() const { return has_clusters || code->has_cluster_barrier; }
  [[nodiscard]] unsigned cluster_size() const { return cluster.x * cluster.y * cluster.z; }
  [[nodiscard]] const std::byte* parameters() const { return reinterpret_cast<const std::byte*>(this + 1); }
};

inline const launch_header& header_of(const task& launch) {
  return *static_cast<const launch_header*>(launch.work->arguments.get());
}

// Why a value is undefined: see undefined.hpp. 0 for a defined one.
using origin_id = std::uint32_t;

struct register_marks {
  lane_mask lanes = 0;
  std::array<origin_id, 32> origins;
};

struct path {
  const call_frame* frame;
  std::uint32_t next;
  lane_mask lanes;
};

// The instruction that holds a lane, and will give it a result.
struct held_lane {
  const op* by = nullptr;
  std::size_t first_register = 0;
  origin_id origin = 0;  // of the value that it brought
};

struct recent_load {
  const void* site = nullptr;
  std::array<std::byte*, 32> at{};
  lane_mask lanes = 0;
};

// An asynchronous copy that its thread has not yet waited for.
struct started_copy {
  std::byte* shared;
  std::uint32_t bytes;
  const void* site;
  std::uint32_t group;     // how many groups the thread had committed
  bool is_bulk;            // from shared memory; any other goes to it
  std::uint32_t time = 0;  // of a bulk copy's start, on its warp's clock
};

// 16 bytes of each lane's local memory, so that no aligned access straddles two.
using local_chunk = std::array<std::array<std::byte, 16>, 32>;

// Finds a cycle in a warp's atomic and volatile loads, by Brent's method. Each load is a hash of its instruction, its
// addresses and the values that it found.
class poll_history {
 public:
  // True once in each turn of a loop that has found just what it found in the turn before.
  bool repeats_with(std::uint64_t load) {
    turn_ = turn_ * 31 + load;
    if (load == anchor_) {
      length_ = 0;
      is_waiting_ = std::exchange(last_turn_, turn_) == turn_;
      turn_ = 0;
      return is_waiting_;
    }
    if (++length_ < window_) return false;
    window_ = std::exchange(is_waiting_, false) ? 1 : std::min(2 * window_, 1024U);
    anchor_ = load;
    length_ = 0;
    turn_ = 0;
    return false;
  }

 private:
  std::uint64_t anchor_ = 0, turn_ = 0, last_turn_ = 0;
  std::uint32_t length_ = 0, window_ = 1;
  bool is_waiting_ = false;
};

// A hash of a polling warp's registers and local memory, to compare with that of its loop's next turn.
struct poll_sample {
  std::uint64_t since_change = 0, load = 0, hash = 0;
  bool is_compared = false;
  bool has_used_clock = false;  // by reading it or by sleeping
};

struct warp_state {
  std::vector<path> paths;
  std::vector<row> registers;
  std::vector<local_chunk> local;
  std::array<held_lane, 32> held;
  std::uint32_t turns_apart = 0, turns_delayed = 0;
  bool lacks_grid_workspace = false;
  const void* parted_at = nullptr;  // the latest __activemask() that has split the lanes

  // Empty until the warp meets an undefined value.
  std::vector<register_marks> marks;
  std::vector<origin_id> local_marks;  // for each byte
  // Not zero for each byte of a variable that has not been written. Empty unless code built with -G has had any.
  std::vector<local_chunk> unwritten_local;

  std::array<recent_load, 4> recent_loads;
  std::uint32_t loads = 0;
  poll_history polls;
  poll_sample sample;

  std::vector<std::vector<started_copy>> copies;               // for each lane, once there is any
  std::array<std::array<std::uint32_t, 2>, 32> copy_groups{};  // plain and bulk
  std::array<std::uint32_t, 32> cluster_arrivals{};
};

struct named_barrier {
  std::array<lane_mask, 32> arrived{};  // for each warp
  std::uint32_t whole_warps = 0;        // those whose live lanes have all arrived
  std::uint32_t passing_warps = 0;      // those that do not wait
  std::uint32_t expected_warps = 0;     // 0 for all
  std::uint32_t threads = 0, votes = 0;
  origin_id origin = 0;  // of an undefined vote
  bool reduces = false;
  bool is_settled = false;  // by a defined vote, whatever the others are
  const thread* first_aligned = nullptr;
};

struct memory_barrier {
  std::int64_t expected = 0, pending = 0, bytes_pending = 0;
  std::uint64_t phase = 0;
  std::vector<std::pair<started_copy, std::uint64_t>> copies;  // with the phase at whose end each has landed
};

// A warp's read of shared memory that has not yet been entered in the shadow.
struct logged_read {
  const void* site;
  warp* reader;
  std::uint32_t time, bytes;
  lane_mask lanes;
  std::array<std::uint32_t, 32> offsets;
};

// A thread's fence.proxy.async, and what barriers had ordered before it.
struct proxy_fence {
  std::uint32_t time, block_synced, warp_synced;
  bool may_know_more;  // by an acquire or a __syncwarp of some lanes
};

struct block_state {
  actor_id actor = 0;
  std::vector<warp_state> warps;
  std::array<named_barrier, 16> barriers;
  // Each of these times is that of the block's latest barrier, as it was at a write to shared memory and at the reads.
  std::uint32_t written_after = 0, reads_logged_after = 0;
  std::vector<logged_read> reads;
  std::uint32_t fencing_warps = 0;  // those with a fence of device scope since the latest barrier
  std::unordered_map<const std::byte*, memory_barrier> memory_barriers;
  std::array<std::vector<std::vector<proxy_fence>>, 2> proxy_fences;  // for global and shared memory, by thread
};

block_state& state_of(const block& owner);

void copy_lanes(row& to, const row& from, lane_mask mask);

class executor {
 public:
  explicit executor(warp& running);

  warp& lanes;
  block& owner;
  task& launch;
  const launch_header& header;
  block_state& block_data;
  warp_state& state;

  // Runs some instructions of the lanes that are ready.
  void run_slice();

  [[nodiscard]] const row& operator[](slot source) const {
    return (source & constant_slot) != 0 ? constants_[source & ~constant_slot] : registers_[source];
  }
  [[nodiscard]] row& target(slot destination) const { return registers_[destination]; }

  // Sets a register to value(lane) in these lanes.
  template <class Value>
  [[gnu::always_inline]] void assign(slot destination, lane_mask mask, Value value) const {
    word* const to = registers_[destination].data();
    if (mask != all_lanes) return for_each_bit(mask, [&](unsigned lane) { to[lane] = value(lane); });
#pragma GCC ivdep
    for (std::size_t lane = 0; lane < 32; ++lane) to[lane] = value(lane);
  }

  // The same for a value() that is safe in every lane. Unless few lanes run, it is quicker to compute all with vector
  // instructions and to keep some.
  template <class Value>
  [[gnu::always_inline]] void compute(slot destination, lane_mask mask, Value value) const {
    row& to = registers_[destination];
    if (std::popcount(mask) <= 4) return for_each_bit(mask, [&](unsigned lane) { to[lane] = value(lane); });
    row all;
    word* const results = mask == all_lanes ? to.data() : all.data();
#pragma GCC ivdep
    for (std::size_t lane = 0; lane < 32; ++lane) results[lane] = value(lane);
    if (mask != all_lanes) copy_lanes(to, all, mask);
  }

  [[nodiscard]] thread& thread_at(unsigned lane) const { return lanes.lanes[lane]; }
  [[nodiscard]] thread& first_thread(lane_mask mask) const { return lanes.lanes[std::countr_zero(mask)]; }
  [[nodiscard]] const call_frame& frame() const { return *running_.frame; }
  [[nodiscard]] std::uint32_t index() const { return running_.next - 1; }
  [[nodiscard]] const void* site() const { return site_at(frame(), index()); }
  [[nodiscard]] bool is_debug() const { return frame().code->source->home->is_debug; }
  [[nodiscard]] bool tracks_undefined() const { return !state.marks.empty(); }

  [[nodiscard]] std::byte* local_at(std::size_t offset, unsigned lane) const {
    return &state.local[offset / 16][lane][offset % 16];
  }
  [[nodiscard]] bool tracks_local_writes() const { return !state.unwritten_local.empty(); }
  [[nodiscard]] std::byte* unwritten_flags_of(const std::byte* local) const {
    return reinterpret_cast<std::byte*>(state.unwritten_local.data()) + (local - local_at(0, 0));
  }

  void jump(lane_mask mask, const call_frame& frame, std::uint32_t next);
  void exit(lane_mask mask);

  // Until a barrier or a collective makes the lanes ready again.
  void hold(lane_mask mask, const op& by);
  // For lanes that wait for another thread. They go on in the warp's next turn.
  void pause(lane_mask mask);
  // Gives other warps a chance, after an instruction at which their order shows.
  void yield() { interrupted_ = yields_ = true; }
  // After an instruction that may have made other lanes of the warp ready.
  void choose_again() { interrupted_ = true; }

  // Grows the registers and the local memory.
  void make_room(const call_frame& frame);

 private:
  void take_path(lane_mask runnable);
  void run_path();
  [[nodiscard]] lane_mask lanes_of(const op& guarded);

  path running_{};
  row* registers_ = nullptr;
  const row* constants_ = nullptr;
  std::uint32_t meets_at_ = 0;  // where another path waits in this frame
  std::int64_t budget_ = 0;
  bool alone_ = true, interrupted_ = false, yields_ = false;
};

// Warp instructions executed so far.
inline constinit std::uint64_t instructions_executed = 0;

}  // namespace lockstep::detail::ptx
