#include "sass/occupancy.hpp"

#include <cuda_occupancy.h>

#include "support/architecture.hpp"

namespace lockstep::detail::sass {
namespace {

struct multiprocessor {
  int architecture, threads;
  std::size_t shared_kibibytes;
};

// From the table of compute capabilities in the CUDA C++ Programming Guide.
constexpr multiprocessor multiprocessors[] = {{70, 2048, 96},   {75, 1024, 64},   {80, 2048, 164},  {86, 1536, 100},
                                              {87, 1536, 164},  {89, 1536, 100},  {90, 2048, 228},  {100, 2048, 228},
                                              {103, 2048, 228}, {110, 1536, 228}, {120, 1536, 100}, {121, 1536, 100}};

cudaOccDeviceProp properties_of(const multiprocessor& hardware) {
  cudaOccDeviceProp device;
  device.computeMajor = hardware.architecture / 10;
  device.computeMinor = hardware.architecture % 10;
  device.maxThreadsPerBlock = 1024;
  device.maxThreadsPerMultiprocessor = hardware.threads;
  device.regsPerBlock = device.regsPerMultiprocessor = 65536;
  device.warpSize = 32;
  device.numSms = 1;
  device.reservedSharedMemPerBlock = hardware.architecture >= 80 ? 1024 : 0;
  device.sharedMemPerBlock = 48 << 10;
  device.sharedMemPerMultiprocessor = hardware.shared_kibibytes << 10;
  device.sharedMemPerBlockOptin = device.sharedMemPerMultiprocessor - device.reservedSharedMemPerBlock;
  return device;
}

const char* limit_of(const cudaOccResult& result) {
  if ((result.limitingFactors & OCC_LIMIT_WARPS) != 0) return "warps";
  if ((result.limitingFactors & OCC_LIMIT_REGISTERS) != 0) return "registers";
  return (result.limitingFactors & OCC_LIMIT_SHARED_MEMORY) != 0 ? "shared memory" : "blocks";
}

}  // namespace

std::optional<occupancy> occupancy_of(const kernel& function, const launch_shape& launch) {
  if (!function.is_entry || !function.usage) return std::nullopt;
  for (const multiprocessor& hardware : multiprocessors) {
    if (hardware.architecture != architecture_number(function.architecture)) continue;
    const cudaOccDeviceProp device = properties_of(hardware);
    cudaOccFuncAttributes attributes;
    attributes.maxThreadsPerBlock = function.launch_bound.value_or(device.maxThreadsPerBlock);
    attributes.numRegs = static_cast<int>(function.usage->registers & 0xffff);
    attributes.sharedSizeBytes = function.usage->shared_bytes;
    attributes.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
    attributes.maxDynamicSharedSizeBytes = launch.dynamic_shared_bytes;
    attributes.numBlockBarriers = 1;

    const int block_size = launch.block_size.value_or(function.launch_bound.value_or(256));
    const cudaOccDeviceState state;
    cudaOccResult result{};
    if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &attributes, &state, block_size,
                                                launch.dynamic_shared_bytes) != CUDA_OCC_SUCCESS) {
      return std::nullopt;
    }
    const bool is_too_large = block_size > attributes.maxThreadsPerBlock;
    const int blocks = is_too_large ? 0 : result.activeBlocksPerMultiprocessor;
    return occupancy{block_size, blocks, blocks * ((block_size + 31) / 32), hardware.threads / 32,
                     is_too_large ? "the launch bound" : limit_of(result)};
  }
  return std::nullopt;
}

}  // namespace lockstep::detail::sass
