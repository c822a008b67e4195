// A fixture for tests of what only the simulator has.
#pragma once

#include <lockstep/simulator.hpp>

#include "support.cuh"

namespace sim = lockstep::simulator;

// Starts with no launch on record, and leaves the settings as it found them.
class simulated : public testing::Test {
 protected:
  simulated() { sim::take_launches(); }
  ~simulated() override {
    sim::set_device({});
    sim::set_schedule(sim::schedule::mixed);
    sim::set_seed(seed_);
  }

 private:
  std::uint64_t seed_ = sim::current_seed();
};
