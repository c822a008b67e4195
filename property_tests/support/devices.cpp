// The simulated devices of the library's own properties, which must work on more than a user's kernel needs to.
#include "device.hpp"

namespace lockstep::testing {
namespace {

// Most cases get a small Hopper. Some get a consumer GPU, or one so cramped that no wave is resident at once.
simulator::device any_supported_device(random_bits& random) {
  simulator::device device;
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
    default:
      break;
  }
  return device;
}

const bool is_chosen = (detail::testing::choose_device = any_supported_device) != nullptr;

}  // namespace
}  // namespace lockstep::testing
