// Settings and results of the simulator. A program that only runs kernels need not include this.
#pragma once

#include <vector_types.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace lockstep::simulator {

// The default is small, so that a few thousand items fill several waves of blocks, but takes any block an H100 takes.
struct device {
  int multiprocessors = 3;
  int compute_capability = 90;
  int threads_per_block = 1024;
  int threads_per_multiprocessor = 2048;
  int blocks_per_multiprocessor = 4;
  std::size_t shared_bytes_per_block = std::size_t{227} * 1024;
  std::size_t shared_bytes_per_multiprocessor = std::size_t{228} * 1024;
  std::size_t memory_bytes = std::size_t{2} << 30;
  bool cooperative_launch = true;

  friend bool operator==(const device&, const device&) = default;
};

// The order in which blocks start, and in which warps take turns, and in which a warp's lanes make their atomics.
enum class schedule {
  mixed,     // the seed picks one of the others for each launch
  in_order,  // ascending
  reversed,  // descending
  shuffled,
  starved,  // shuffled, and one block stalls until the others can do nothing without it
};

// A request is one load or store instruction of one warp. A sector is 32 aligned bytes, counted once per request.
struct counters {
  std::uint64_t global_load_requests = 0;
  std::uint64_t global_store_requests = 0;
  std::uint64_t sectors_read = 0;
  std::uint64_t sectors_written = 0;
  std::uint64_t sectors_partly_written = 0;
  std::uint64_t shared_requests = 0;
  std::uint64_t bank_conflicts = 0;  // extra passes that shared loads and stores take
  std::uint64_t global_atomics = 0;  // read-modify-writes, per thread
  std::uint64_t shared_atomics = 0;
  std::uint64_t barriers = 0;          // per block
  std::uint64_t warp_collectives = 0;  // per warp

  counters& operator+=(const counters& other) {
    global_load_requests += other.global_load_requests;
    global_store_requests += other.global_store_requests;
    sectors_read += other.sectors_read;
    sectors_written += other.sectors_written;
    sectors_partly_written += other.sectors_partly_written;
    shared_requests += other.shared_requests;
    bank_conflicts += other.bank_conflicts;
    global_atomics += other.global_atomics;
    shared_atomics += other.shared_atomics;
    barriers += other.barriers;
    warp_collectives += other.warp_collectives;
    return *this;
  }
  friend bool operator==(const counters&, const counters&) = default;
};

struct launch_record {
  std::string kernel;  // demangled, with its template arguments
  dim3 grid;
  dim3 block;
  std::size_t shared_bytes = 0;
  bool cooperative = false;
  bool dependent = false;
  counters counted;
};

// Every setter first finishes the work already enqueued.

// Throws std::invalid_argument for a device that cannot be simulated.
void set_device(const device& properties);
[[nodiscard]] device current_device();

// Restarts the random choices: the same calls after the same seed run the same way. The first seed is
// LOCKSTEP_SIM_SEED, or 1.
void set_seed(std::uint64_t seed);
[[nodiscard]] std::uint64_t current_seed();

void set_schedule(schedule order);

// After this many warp instructions in which no thread ends and no new global memory is touched, the kernels are
// reported as deadlocked. Waiting loops are recognised much sooner. The default is 10^9.
void set_step_limit(std::uint64_t steps);

// Finishes the work already enqueued, and returns the launches that ended since the last call: at most the last 65,536.
std::vector<launch_record> take_launches();

[[nodiscard]] inline counters total(const std::vector<launch_record>& launches) {
  counters sum;
  for (const launch_record& launch : launches) sum += launch.counted;
  return sum;
}

}  // namespace lockstep::simulator
