// Places the blocks of running kernels on multiprocessors, and chooses which warp runs.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "device/remedies.hpp"
#include "device/threads.hpp"

namespace lockstep::detail::engine {

struct ended_launch {
  const void* kernel;
  simt::launch_config config;
  simulator::counters counted;
};

// How many blocks of this shape one multiprocessor holds.
int resident_blocks(int threads, std::size_t shared_bytes);

// For blocks that the device cannot hold at once.
struct lack_of_room {
  remedy_set remedies;
  const char* remark;  // the end of a sentence
};
lack_of_room judge_lack_of_room(const simt::launch_config& config, std::uint64_t blocks);

void start_kernel(task& launch);

// Runs some warps for a while. False if none can run but those that wait for another thread or are being starved.
bool run_busy_warps();

// For when nothing else can happen: runs the starved and the waiting, and reports a deadlock if they get nowhere.
void run_waiting_warps();

void end_thread(thread& self);

void let_next_start(thread& self);

void make_ready(warp& lanes, lane_mask woken);

const std::vector<block*>& resident();

std::deque<ended_launch> take_ended_launches();

}  // namespace lockstep::detail::engine
