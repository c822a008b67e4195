// mbarrier: a barrier in shared memory, which counts arrivals and the bytes of asynchronous copies.
#pragma once

#include "interpreter/decoder.hpp"

namespace lockstep::detail::ptx {

// Counts the bytes of a copy to this shared memory. They land for a thread that has seen the barrier's phase end.
void complete_at_barrier(executor& x, word barrier, unsigned lane, std::byte* shared, std::uint32_t bytes);

// cp.async.mbarrier.arrive: the barrier's phase cannot end before the thread's copies so far have landed.
void decode_arrival_of_copies(decoder& d);

}  // namespace lockstep::detail::ptx
