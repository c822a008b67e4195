// The grid of the kernels that make inputs and check outputs. Its threads stride over the items.
#pragma once

namespace lockstep::experiments {

inline constexpr unsigned blocks = 2048, threads = 256;

}  // namespace lockstep::experiments
