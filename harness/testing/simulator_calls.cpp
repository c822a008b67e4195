// <lockstep/simulator.hpp> for a program that links CUDA's own runtime. On a GPU, a test that calls these is skipped.
#include <lockstep/simulator/controls.hpp>
#include <lockstep/testing/property.hpp>

namespace lockstep::simulator {
namespace {

const detail::simulator_controls& controls() {
  if (detail::find_simulator() == nullptr) testing::skip("it needs the simulator");
  return *detail::find_simulator();
}

}  // namespace

void set_device(const device& properties) { controls().set_device(properties); }
device current_device() { return controls().current_device(); }
void set_seed(std::uint64_t seed) { controls().set_seed(seed); }
std::uint64_t current_seed() { return controls().current_seed(); }
void set_schedule(schedule order) { controls().set_schedule(order); }
void set_step_limit(std::uint64_t steps) { controls().set_step_limit(steps); }
std::vector<launch_record> take_launches() { return controls().take_launches(); }

}  // namespace lockstep::simulator
