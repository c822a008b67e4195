// Happens-before between the threads of kernels.
//
// Barriers are the common case, and cost one comparison: a warp and a block each keep the time of their latest.
// Release and acquire use vector clocks, as in FastTrack (Flanagan and Freund). An array with an entry for each thread
// would be far too large, so a clock is a node in a graph. Each node adds one epoch, such as "this warp, before that
// time", and joining two clocks adds one node. The graph is searched only for a conflict that no barrier explains.
#pragma once

#include <span>

#include "device/threads.hpp"

namespace lockstep::detail::engine {

struct atomic_form {
  simt::order order;
  simt::scope scope;
};

void order_lanes(warp& lanes, lane_mask mask);
void order_block(block& owner);
void order_after_previous_kernel(thread& self);

// The effects of an atomic access on the vector clocks. A read-modify-write reads and then writes.
void order_read(thread& self, const volatile void* address, atomic_form form);
void order_write(thread& self, const volatile void* address, atomic_form form);

void order_fence(thread& self, simt::scope within);

// For threads that meet at a barrier: what any of them has fenced, a relaxed write by any of them then releases.
void share_fences(std::span<thread> met, lane_mask lanes = ~lane_mask{0});

// The slow and complete test, for an access by another thread.
bool happened_before(const access_record& earlier, const thread& self);

// For when no kernel is running.
void forget_clocks();

}  // namespace lockstep::detail::engine
