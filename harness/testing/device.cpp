// What a program with kernels does around each case, and its main().
#include "device.hpp"

#include <cuda_runtime_api.h>

#include <stdexcept>

#include <lockstep/simulator/controls.hpp>
#include <lockstep/testing/buffer.hpp>
#include <lockstep/testing/device.hpp>

#include "cases.hpp"

namespace lockstep::detail::testing {
namespace {

std::string reason_to_skip_gpu() {
  int devices = 0;
  const cudaError_t error = cudaGetDeviceCount(&devices);
  return error == cudaSuccess ? "" : std::string("there is no GPU to run on (") + cudaGetErrorString(error) + ")";
}

void prepare_case(std::uint64_t seed) {
  if (find_simulator() == nullptr) return;
  static const std::uint64_t first_seed = simulator::current_seed();
  static const simulator::device first_device = simulator::current_device();
  simulator::device device = first_device;
  lockstep::testing::random_bits random(seed);
  if (seed != 0 && choose_device != nullptr) {
    device = choose_device(random);
  } else if (seed != 0 && first_device == simulator::device{}) {
    device.multiprocessors = 2 + static_cast<int>(random.below(3));  // two hold a cluster of 8 blocks
  }
  simulator::set_device(device);
  simulator::set_schedule(simulator::schedule::mixed);
  simulator::set_seed(first_seed + seed);
  simulator::take_launches();
}

// So that a fault belongs to the case that made it. A launch with <<<>>> returns nothing, so the last error counts too.
void finish_case() {
  cudaDeviceSynchronize();
  if (const cudaError_t error = cudaGetLastError(); error != cudaSuccess)
    throw std::runtime_error(std::string("a launch or a call of CUDA has failed: ") + cudaGetErrorString(error));
}

}  // namespace
}  // namespace lockstep::detail::testing

namespace lockstep::testing {

bool is_simulated() { return detail::find_simulator() != nullptr; }

int multiprocessors() {
  int count = 0;
  check(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, 0));
  return count;
}

std::int64_t most_bytes() { return std::int64_t{multiprocessors()} * (is_simulated() ? 100'000 : 150'000); }

void needs_gpu_with(std::int64_t free_bytes) {
  if (is_simulated()) skip("too large for the simulator");
  std::size_t available = 0, total = 0;
  check(cudaMemGetInfo(&available, &total));
  if (available < static_cast<std::size_t>(free_bytes)) skip("this GPU has too little free memory");
}

}  // namespace lockstep::testing

int main(int argc, char** argv) {
  using namespace lockstep::detail::testing;
  return run_tests(
      argc, argv,
      {reason_to_skip_gpu, prepare_case, finish_case, simulator_runtime, lockstep::testing::is_simulated()});
}
