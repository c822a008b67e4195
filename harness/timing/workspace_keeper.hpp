// What the harness does to a workspace between rows, and a study must not.
#pragma once

#include <cstdint>

#include <lockstep/harness/trial.hpp>

namespace lockstep::detail {

struct workspace_keeper {
  // Whether new memory is filled with a pattern. CUDA may hand out memory that still holds a right output.
  static inline bool poisons_new_memory = false;

  static void release_all(harness::workspace& memory) { memory.buffers_.clear(); }

  // Gives every buffer another address, by a multiple of 4 KiB.
  static void shift_all(harness::workspace& memory, std::uint64_t seed) { memory.seed_ = seed; }
};

}  // namespace lockstep::detail
