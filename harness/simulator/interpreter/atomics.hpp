// What atomic, volatile and asynchronous accesses share.
#pragma once

#include "device/ordering.hpp"
#include "interpreter/memory.hpp"

namespace lockstep::detail::ptx {

struct memory_order {
  bool is_given = false;
  simt::order order = simt::order::relaxed;
  simt::scope scope = simt::scope::device;
};

memory_order take_memory_order(decoder& d, simt::order otherwise = simt::order::relaxed);
access_kind atomic_kind(bool is_write, simt::scope within);

// The effects of a lane's access on the vector clocks.
void acquire_through(executor& x, unsigned lane, const void* place, const memory_order& how);
void release_through(executor& x, unsigned lane, const void* place, const memory_order& how);

// After an atomic or volatile access. A warp whose loads keep finding what they found before is waiting for another,
// and pauses once in each turn of its loop.
void note_poll(executor& x, const places& found, lane_mask mask, std::uint32_t bytes, bool has_changed_memory);

// The new value from the old one and the operand. Null if the instruction names no operation.
using atomic_function = std::function<word(word, word)>;
atomic_function take_atomic_operation(decoder& d, type as, bool flushes_floats);

}  // namespace lockstep::detail::ptx
