// One process's share of some tunings: it runs heats on the GPU, and saves a tuning's file after each.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>

#include "tuning/candidates.hpp"

namespace lockstep::detail {

struct heat_settings {
  std::size_t processes = 0;  // that confirm a winner
  std::uint32_t seed = 0;
  std::function<bool()> must_stop;  // asked before each heat
};

// A process either searches or confirms, so that nothing about it can favour a policy twice. It ends early when a
// kernel's fault has spoiled it, and that policy is dropped. `code` has an entry for each file.
void run_heats(std::span<const std::filesystem::path> files, std::span<const candidates> code,
               const heat_settings& settings);

}  // namespace lockstep::detail
