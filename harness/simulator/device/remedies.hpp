// What may make a report go away without a change to the program. `lockstep simulate` tries the first itself, and
// suggests the others.
#pragma once

namespace lockstep::detail::engine {

namespace remedy {
inline constexpr unsigned large_device = 1, more_multiprocessors = 2, blocks_in_order = 4, higher_step_limit = 8;
}

using remedy_set = unsigned;

}  // namespace lockstep::detail::engine
