#include "device/settings.hpp"

#include <charconv>
#include <cstdlib>
#include <string_view>

#include "device/report.hpp"

namespace lockstep::detail::engine {

void read_seed_from_environment() {
  const char* variable = std::getenv("LOCKSTEP_SIM_SEED");
  if (variable == nullptr || *variable == '\0') return;
  const std::string_view text = variable;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), chosen.seed);
  if (error != std::errc{} || end != text.end()) {
    fail("bad seed", formatted("  LOCKSTEP_SIM_SEED is \"%s\", which is not a whole number below 2^64.\n", variable));
  }
  chosen.first_seed = chosen.random_state = chosen.seed;
}

}  // namespace lockstep::detail::engine
