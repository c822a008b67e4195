// The little that a test may know of what runs its kernels.
#pragma once

#include <cstdint>

namespace lockstep::testing {

bool is_simulated();

int multiprocessors();

// A size that fills the device several times over: 100 kB for each multiprocessor of the simulator, and 150 kB for each
// of a GPU.
std::int64_t most_bytes();

// Skips the running test in the simulator, and on a GPU with less free memory than this.
void needs_gpu_with(std::int64_t free_bytes);

}  // namespace lockstep::testing

namespace lockstep::detail::testing {

// Where the stand-in for CUDA's runtime lies. Linking lockstep::testing defines the macro.
inline constinit const char* simulator_runtime = nullptr;
#ifdef LOCKSTEP_SIMULATOR_RUNTIME
static const bool knows_simulator_runtime = (simulator_runtime = LOCKSTEP_SIMULATOR_RUNTIME) != nullptr;
#endif

}  // namespace lockstep::detail::testing
