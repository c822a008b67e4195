// cudaDeviceReset() frees all that the library holds on the device.
#include "sharing/default_calls.hpp"

namespace lockstep::testing {
namespace {

CASE(device_reset, leaves_calls_working) {
  if (is_simulated()) skip("the simulator keeps its allocations through a reset");
  for (int life = 0; life < 2; ++life) {
    if (life > 0) check(cudaDeviceReset());
    const default_calls calls(sizes_for_each_kernel()[1]);
    calls.enqueue(nullptr);
    calls.require_right();
  }
}

}  // namespace
}  // namespace lockstep::testing
