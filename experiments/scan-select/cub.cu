// CUB's ExclusiveSum and If.
#include <lockstep/harness/variants.hpp>

#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

#include "scan-select/problem.hpp"

namespace lockstep::experiments {

harness::variant cub_scan(const std::string& name, const scan_problem& problem) {
  return with_scan_type(problem, [&]<class T>(T) {
    return harness::two_phase(name, [problem](void* scratch, std::size_t& bytes, cudaStream_t stream) {
      const auto* input = static_cast<const T*>(problem.input);
      auto* output = static_cast<T*>(problem.output);
      if (!problem.share_kept)
        return cub::DeviceScan::ExclusiveSum(scratch, bytes, input, output, problem.items, stream);
      return cub::DeviceSelect::If(scratch, bytes, input, output, problem.kept, problem.items, is_negative{}, stream);
    });
  });
}

}  // namespace lockstep::experiments
