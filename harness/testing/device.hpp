// How a case's simulated device is chosen.
#pragma once

#include <lockstep/simulator.hpp>
#include <lockstep/testing/property.hpp>

namespace lockstep::detail::testing {

// If set, it replaces the choice that suits any kernel.
using device_choice = simulator::device (*)(lockstep::testing::random_bits& random);
inline constinit device_choice choose_device = nullptr;

}  // namespace lockstep::detail::testing
