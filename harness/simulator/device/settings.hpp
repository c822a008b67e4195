// What the user has set, and the random choices that follow from the seed.
#pragma once

#include <cstdint>

#include <lockstep/simulator.hpp>

namespace lockstep::detail::engine {

struct settings {
  simulator::device device;
  int bus = 0;
  simulator::schedule order = simulator::schedule::mixed;
  std::uint64_t seed = 1;
  std::uint64_t first_seed = 1;
  std::uint64_t step_limit = 1'000'000'000;
  std::uint64_t random_state = 1;
};

inline constinit settings chosen;

// wyrand: one multiplication, and unlike <random>'s distributions the same with every standard library.
inline std::uint32_t random_bits() {
  __extension__ using wide = unsigned __int128;
  chosen.random_state += 0xa0761d6478bd642f;
  const wide product = wide{chosen.random_state} * (chosen.random_state ^ 0xe7037ed1a0b428db);
  return static_cast<std::uint32_t>((product >> 64) ^ product);
}

inline std::uint32_t random_below(std::size_t bound) {
  return static_cast<std::uint32_t>((random_bits() * bound) >> 32);
}
inline bool one_in(std::size_t chances) { return random_below(chances) == 0; }

void read_seed_from_environment();

}  // namespace lockstep::detail::engine
