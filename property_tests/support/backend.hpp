// The little that a test may know of what runs its kernels. gpu.cpp and simulated.cpp implement it.
#pragma once

#include <cstdint>

namespace lockstep::testing {

int multiprocessors();

// The largest input of a property. The simulator is a million times slower, and its device is small to match.
std::int64_t most_bytes();

// Skips the running case in the simulator, and on a GPU with less free memory than this.
void needs_gpu_with(std::int64_t free_bytes);

}  // namespace lockstep::testing
