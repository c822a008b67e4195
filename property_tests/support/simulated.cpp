#include <lockstep/simulator.hpp>

#include "support/backend.hpp"
#include "support/property.hpp"

namespace lockstep::testing {

std::string reason_to_skip_all() { return ""; }

// Most cases get a small Hopper. Some get a consumer GPU, one so cramped that no wave is resident at once, or one
// without cooperative launch.
void prepare_case(std::uint64_t seed) {
  static const std::uint64_t chosen_by_user = simulator::current_seed();
  simulator::device device;
  if (seed != 0) {
    random_bits random(seed);
    device.multiprocessors = 1 + static_cast<int>(random.below(4));
    switch (random.below(8)) {
      case 0:
        device.compute_capability = 86;
        device.threads_per_multiprocessor = 1536;
        device.shared_bytes_per_block = std::size_t{99} * 1024;
        device.shared_bytes_per_multiprocessor = std::size_t{100} * 1024;
        break;
      case 1:
        device.blocks_per_multiprocessor = 1;
        break;
      case 2:
        device.cooperative_launch = false;
        break;
      default:
        break;
    }
  }
  simulator::set_device(device);
  simulator::set_schedule(simulator::schedule::mixed);
  simulator::set_seed(chosen_by_user + seed);
  simulator::take_launches();
}

int multiprocessors() { return simulator::current_device().multiprocessors; }

std::int64_t most_bytes() { return std::int64_t{multiprocessors()} * 100'000; }

void needs_gpu_with(std::int64_t /*free_bytes*/) { skip("too large for the simulator"); }

}  // namespace lockstep::testing
