// For tests that run no kernel.
#include "support/property.hpp"

namespace lockstep::testing {

std::string reason_to_skip_all() { return ""; }

void prepare_case(std::uint64_t /*seed*/) {}

}  // namespace lockstep::testing
