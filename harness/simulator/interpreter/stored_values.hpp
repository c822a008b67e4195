// Tells a load of data from one that only steers its thread, by whether its value goes on to memory.
#pragma once

#include "interpreter/code.hpp"

namespace lockstep::detail::ptx {

enum class stored : std::uint8_t { never, on_a_condition, always };

// Whether the load's value, or one computed from it, is stored in shared or global memory before the thread's next
// atomic. It looks only within the function, and not through local memory.
stored follow_to_store(const routine& code, std::uint32_t load);

}  // namespace lockstep::detail::ptx
