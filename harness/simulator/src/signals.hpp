// Turns a crash in a kernel, and a loop that never calls the simulator, into reports.
#pragma once

namespace lockstep::detail::engine {

// Call on a host thread before it runs kernels.
void watch_this_thread();

}  // namespace lockstep::detail::engine
