#include <cuda_runtime_api.h>

#include "support/backend.hpp"
#include "support/buffer.hpp"
#include "support/property.hpp"

namespace lockstep::testing {

std::string reason_to_skip_all() {
  int devices = 0;
  const cudaError_t error = cudaGetDeviceCount(&devices);
  return error == cudaSuccess ? "" : std::string("there is no GPU to run on (") + cudaGetErrorString(error) + ")";
}

void prepare_case(std::uint64_t /*seed*/) {}

int multiprocessors() {
  int count = 0;
  check(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, 0));
  return count;
}

std::int64_t most_bytes() { return std::int64_t{multiprocessors()} * 150'000; }

void needs_gpu_with(std::int64_t free_bytes) {
  std::size_t available = 0, total = 0;
  check(cudaMemGetInfo(&available, &total));
  if (available < static_cast<std::size_t>(free_bytes)) skip("this GPU has too little free memory");
}

}  // namespace lockstep::testing
