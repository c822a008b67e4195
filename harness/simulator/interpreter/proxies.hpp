// Bulk copies reach memory through the async proxy, and ordinary stores through the generic one. A barrier orders a
// store before such a copy only if a proxy fence lies between the two.
#pragma once

#include "interpreter/memory.hpp"

namespace lockstep::detail::ptx {

// A fence for the generic space covers both shared and global memory.
void note_proxy_fence(executor& x, lane_mask mask, state_space covered);

// Before a bulk copy reads or writes these bytes. Only the stores of the lane's own block are checked.
void require_proxy_fences(executor& x, unsigned lane, const places& found, std::uint32_t bytes, access_kind kind);

// Before a bulk copy overwrites shared memory that another thread has loaded since the block's latest barrier. The load
// may still be under way. Many working kernels have no fence there, so this is no finding.
void note_unfenced_loads(executor& x, unsigned lane, const places& target, std::uint32_t bytes);

// At the wait for a bulk copy from shared memory. Other threads' stores to its source show as races.
void require_source_unchanged(executor& x, unsigned lane, const started_copy& copy);

}  // namespace lockstep::detail::ptx
