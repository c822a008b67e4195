// Counts the sectors and the bank conflicts of one load or store of a warp.
#pragma once

#include <array>
#include <cstdint>

#include <lockstep/simulator.hpp>

namespace lockstep::detail::engine {

struct instruction {
  std::uint32_t bytes;  // of each lane
  bool is_shared, is_store;
};

struct request {
  std::uint32_t lanes = 0;
  std::array<std::uint32_t, 32> addresses{};  // the low bits are enough to tell sectors apart
};

void count_request(const request& made, instruction executed, simulator::counters& counted);

}  // namespace lockstep::detail::engine
