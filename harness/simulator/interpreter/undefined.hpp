// Values that nothing defines: those of memory that has not been written, and of lanes that take no part in a shuffle.
//
// Correct programs read such values and drop them, so reading is not yet a fault. A register remembers where its
// undefined value came from, and the report follows when that value reaches global memory, an address or a branch.
#pragma once

#include "device/access.hpp"
#include "interpreter/executor.hpp"

namespace lockstep::detail::ptx {

enum class cause : std::uint8_t { unwritten_global, unwritten_shared, unfinished_copy, absent_lane, unwritten_local };

// Marks an origin as what may be a struct's padding, or a field that is not in use. To copy that is no fault, but to
// compute with it is.
inline constexpr origin_id padding_flag = 1U << 31;

// For an absent lane, `made.bytes` is that lane.
origin_id add_origin(cause why, const thread& reader, const memory_access& made);

// Gives the warp a mark for each of its registers and local bytes.
void start_tracking(executor& x);

// The first op of a function built with -G.
void mark_variables(executor& x, const op& self, lane_mask mask);

origin_id origin_of(const executor& x, slot source, unsigned lane);
void mark_register(executor& x, std::size_t index, unsigned lane, origin_id origin);
inline void mark(executor& x, slot destination, unsigned lane, origin_id origin) {
  mark_register(x, x.frame().first_register + destination, lane, origin);
}

// `use` completes a sentence about the thread, such as "stores it in global memory".
void report_use(const executor& x, unsigned lane, origin_id origin, const char* use);
void require_defined(const executor& x, slot source, lane_mask mask, const char* use);

// Before each instruction of a warp that has met an undefined value.
void check_guard(executor& x, const op& next, lane_mask mask);
void propagate(executor& x, const op& next, lane_mask mask);

}  // namespace lockstep::detail::ptx
