// How many threads of a kernel fit a multiprocessor, by the toolkit's calculator. It needs no GPU.
#pragma once

#include <optional>

#include "sass/kernel.hpp"

namespace lockstep::detail::sass {

// What only the host code knows.
struct launch_shape {
  std::optional<int> block_size;  // by default the kernel's launch bound, or else 256
  std::int64_t dynamic_shared_bytes = 0;
};

struct occupancy {
  int block_size = 0;
  int blocks = 0;  // 0 if the launch would fail
  int warps = 0;
  int most_warps = 0;
  std::string limit;  // such as "registers" or "shared memory"

  double share() const { return static_cast<double>(warps) / most_warps; }
};

// Nothing for a device function, for a kernel whose resources are unknown, and for an unknown architecture.
std::optional<occupancy> occupancy_of(const kernel& function, const launch_shape& launch = {});

}  // namespace lockstep::detail::sass
