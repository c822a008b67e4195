// The operations on a workspace that are for the harness alone, and not for a benchmark.
#pragma once

#include <cstdint>

#include <lockstep/harness/trial.hpp>

namespace lockstep::detail {

struct workspace_access {
  // Whether new memory is filled with a pattern. CUDA may hand out memory that still holds a right output.
  static inline bool poisons_new_memory = false;

  static void release_all(harness::workspace& memory) { memory.buffers_.clear(); }

  // The size of each buffer, by its name.
  static std::map<std::string, std::size_t> sizes(const harness::workspace& memory) {
    std::map<std::string, std::size_t> all;
    for (const auto& [name, held] : memory.buffers_) all[name] = held.size;
    return all;
  }

  // Gives every buffer another address, by a multiple of 4 KiB.
  static void shift_all(harness::workspace& memory, std::uint64_t seed) { memory.seed_ = seed; }
};

}  // namespace lockstep::detail
