// The simulator's functions, for a program that is linked against CUDA's own runtime and may or may not be simulated.
#pragma once

#include <dlfcn.h>

#include <lockstep/simulator.hpp>

namespace lockstep::detail {

struct simulator_controls {
  decltype(&simulator::set_device) set_device;
  decltype(&simulator::current_device) current_device;
  decltype(&simulator::set_seed) set_seed;
  decltype(&simulator::current_seed) current_seed;
  decltype(&simulator::set_schedule) set_schedule;
  decltype(&simulator::set_step_limit) set_step_limit;
  decltype(&simulator::take_launches) take_launches;
  // As cudaMalloc, but the memory starts `offset` bytes after a multiple of 512 and holds `fill`, which does not count
  // as written. Reports name `site` as the place of the allocation. Null if there is no room.
  void* (*allocate)(std::size_t bytes, std::size_t offset, unsigned char fill, const void* site);
};

// Null on a GPU.
inline const simulator_controls* find_simulator() {
  static const void* const found = dlsym(RTLD_DEFAULT, "lockstep_simulator_controls");
  return static_cast<const simulator_controls*>(found);
}

}  // namespace lockstep::detail
