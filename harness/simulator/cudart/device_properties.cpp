// The runtime's calls that describe the device, and the limits that it sets to a launch.
#include <cstdio>
#include <cstring>
#include <limits>
#include <string_view>

#include "cudart/runtime.hpp"
#include "device/report.hpp"
#include "device/scheduler.hpp"
#include "device/settings.hpp"

namespace lockstep::detail::engine {
namespace {

constexpr dim3 largest_block(1024, 1024, 64);
constexpr dim3 largest_grid(std::numeric_limits<int>::max(), 65535, 65535);

bool fits(dim3 size, dim3 largest) {
  return size.x - 1 < largest.x && size.y - 1 < largest.y && size.z - 1 < largest.z;
}
std::uint64_t volume(dim3 size) { return std::uint64_t{size.x} * size.y * size.z; }

launch_result check_limits(const simt::launch_config& config) {
  const simulator::device& device = chosen.device;
  if (!fits(config.block, largest_block) ||
      volume(config.block) > static_cast<std::uint64_t>(device.threads_per_block)) {
    return {cudaErrorInvalidConfiguration, "the block is empty or larger than this device allows"};
  }
  if (!fits(config.grid, largest_grid) || volume(config.grid) > largest_grid.x) {
    return {cudaErrorInvalidConfiguration, "the grid is empty or larger than this device allows"};
  }
  if (config.shared_bytes > device.shared_bytes_per_block) {
    return {cudaErrorInvalidConfiguration, "the kernel needs more shared memory than a block of this device has"};
  }
  if (!config.cooperative) return {cudaSuccess};
  if (!device.cooperative_launch) return {cudaErrorNotSupported, "this device has no cooperative launch"};
  const int places =
      device.multiprocessors * resident_blocks(static_cast<int>(volume(config.block)), config.shared_bytes);
  if (volume(config.grid) > static_cast<std::uint64_t>(places)) {
    const lack_of_room lack = judge_lack_of_room(config, volume(config.grid));
    return {cudaErrorCooperativeLaunchTooLarge,
            std::string("the blocks of a cooperative launch do not all fit the device at once") + lack.remark,
            lack.remedies};
  }
  return {cudaSuccess};
}

cudaDeviceProp properties() {
  const device_lock lock;
  const simulator::device& device = chosen.device;
  cudaDeviceProp made{};
  std::ranges::copy(std::string_view("lockstep simulator"), made.name);
  made.major = device.compute_capability / 10;
  made.minor = device.compute_capability % 10;
  made.multiProcessorCount = device.multiprocessors;
  made.warpSize = 32;
  made.maxThreadsPerBlock = device.threads_per_block;
  made.maxThreadsPerMultiProcessor = device.threads_per_multiprocessor;
  made.maxBlocksPerMultiProcessor = device.blocks_per_multiprocessor;
  std::memcpy(made.maxThreadsDim, &largest_block, sizeof(dim3));
  std::memcpy(made.maxGridSize, &largest_grid, sizeof(dim3));
  made.totalGlobalMem = device.memory_bytes;
  made.sharedMemPerBlock = std::min(device.shared_bytes_per_block, std::size_t{48} * 1024);
  made.sharedMemPerBlockOptin = device.shared_bytes_per_block;
  made.sharedMemPerMultiprocessor = device.shared_bytes_per_multiprocessor;
  made.regsPerBlock = made.regsPerMultiprocessor = 65536;
  made.clusterLaunch = device.compute_capability >= 90 ? 1 : 0;
  made.pciBusID = chosen.bus;
  // Programs size their data by the cache, so it is small. Hints about it change nothing.
  made.l2CacheSize = made.persistingL2CacheMaxSize = made.accessPolicyMaxWindowSize = 1 << 20;
  made.asyncEngineCount = 1;
  made.totalConstMem = 65536;
  made.memoryBusWidth = 1024;
  made.cooperativeLaunch = device.cooperative_launch ? 1 : 0;
  made.concurrentKernels = made.unifiedAddressing = made.canMapHostMemory = made.managedMemory = 1;
  made.concurrentManagedAccess = made.memoryPoolsSupported = 1;
  made.hostRegisterSupported = made.canUseHostPointerForRegisteredMem = made.streamPrioritiesSupported = 1;
  made.globalL1CacheSupported = made.localL1CacheSupported = made.computePreemptionSupported = 1;
  made.memPitch = std::numeric_limits<int>::max();
  made.textureAlignment = 512;
  made.texturePitchAlignment = 32;
  return made;
}

// The attributes that are not listed are about what the device lacks, such as textures, and are 0.
int attribute_of(const cudaDeviceProp& device, cudaDeviceAttr wanted) {
  const std::pair<cudaDeviceAttr, int> attributes[] = {
      {cudaDevAttrComputeCapabilityMajor, device.major},
      {cudaDevAttrComputeCapabilityMinor, device.minor},
      {cudaDevAttrMultiProcessorCount, device.multiProcessorCount},
      {cudaDevAttrWarpSize, device.warpSize},
      {cudaDevAttrMaxThreadsPerBlock, device.maxThreadsPerBlock},
      {cudaDevAttrMaxThreadsPerMultiProcessor, device.maxThreadsPerMultiProcessor},
      {cudaDevAttrMaxBlocksPerMultiprocessor, device.maxBlocksPerMultiProcessor},
      {cudaDevAttrMaxBlockDimX, device.maxThreadsDim[0]},
      {cudaDevAttrMaxBlockDimY, device.maxThreadsDim[1]},
      {cudaDevAttrMaxBlockDimZ, device.maxThreadsDim[2]},
      {cudaDevAttrMaxGridDimX, device.maxGridSize[0]},
      {cudaDevAttrMaxGridDimY, device.maxGridSize[1]},
      {cudaDevAttrMaxGridDimZ, device.maxGridSize[2]},
      {cudaDevAttrMaxSharedMemoryPerBlock, static_cast<int>(device.sharedMemPerBlock)},
      {cudaDevAttrMaxSharedMemoryPerBlockOptin, static_cast<int>(device.sharedMemPerBlockOptin)},
      {cudaDevAttrMaxSharedMemoryPerMultiprocessor, static_cast<int>(device.sharedMemPerMultiprocessor)},
      {cudaDevAttrReservedSharedMemoryPerBlock, static_cast<int>(device.reservedSharedMemPerBlock)},
      {cudaDevAttrMaxRegistersPerBlock, device.regsPerBlock},
      {cudaDevAttrMaxRegistersPerMultiprocessor, device.regsPerMultiprocessor},
      {cudaDevAttrL2CacheSize, device.l2CacheSize},
      {cudaDevAttrTotalConstantMemory, static_cast<int>(device.totalConstMem)},
      {cudaDevAttrComputeMode, cudaComputeModeDefault},
      {cudaDevAttrIntegrated, device.integrated},
      {cudaDevAttrKernelExecTimeout, 0},
      {cudaDevAttrEccEnabled, device.ECCEnabled},
      {cudaDevAttrAsyncEngineCount, device.asyncEngineCount},
      {cudaDevAttrGpuOverlap, device.asyncEngineCount},
      {cudaDevAttrIsMultiGpuBoard, device.isMultiGpuBoard},
      {cudaDevAttrPciBusId, device.pciBusID},
      {cudaDevAttrPciDeviceId, device.pciDeviceID},
      {cudaDevAttrPciDomainId, device.pciDomainID},
      {cudaDevAttrMaxPersistingL2CacheSize, device.persistingL2CacheMaxSize},
      {cudaDevAttrMaxAccessPolicyWindowSize, device.accessPolicyMaxWindowSize},
      {cudaDevAttrHostNativeAtomicSupported, device.hostNativeAtomicSupported},
      // Programs divide by these. The simulated clock counts one cycle a nanosecond.
      {cudaDevAttrClockRate, 1'000'000},
      {cudaDevAttrMemoryClockRate, 1'000'000},
      {cudaDevAttrGlobalMemoryBusWidth, device.memoryBusWidth},
      {cudaDevAttrCooperativeLaunch, device.cooperativeLaunch},
      {cudaDevAttrClusterLaunch, device.clusterLaunch},
      {cudaDevAttrConcurrentKernels, device.concurrentKernels},
      {cudaDevAttrUnifiedAddressing, device.unifiedAddressing},
      {cudaDevAttrCanMapHostMemory, device.canMapHostMemory},
      {cudaDevAttrManagedMemory, device.managedMemory},
      {cudaDevAttrConcurrentManagedAccess, device.concurrentManagedAccess},
      {cudaDevAttrPageableMemoryAccess, device.pageableMemoryAccess},
      {cudaDevAttrMemoryPoolsSupported, device.memoryPoolsSupported},
      {cudaDevAttrHostRegisterSupported, device.hostRegisterSupported},
      {cudaDevAttrCanUseHostPointerForRegisteredMem, device.canUseHostPointerForRegisteredMem},
      {cudaDevAttrStreamPrioritiesSupported, device.streamPrioritiesSupported},
      {cudaDevAttrGlobalL1CacheSupported, device.globalL1CacheSupported},
      {cudaDevAttrLocalL1CacheSupported, device.localL1CacheSupported},
      {cudaDevAttrComputePreemptionSupported, device.computePreemptionSupported},
      {cudaDevAttrMaxPitch, static_cast<int>(device.memPitch)},
      {cudaDevAttrTextureAlignment, static_cast<int>(device.textureAlignment)},
      {cudaDevAttrTexturePitchAlignment, static_cast<int>(device.texturePitchAlignment)},
      {cudaDevAttrSingleToDoublePrecisionPerfRatio, 2},
  };
  for (const auto& [attribute, value] : attributes) {
    if (attribute == wanted) return value;
  }
  return 0;
}

cudaError_t answer(int* result, int value) {
  if (result == nullptr) return remembered(cudaErrorInvalidValue);
  *result = value;
  return cudaSuccess;
}

}  // namespace

launch_result submit_launch(operation work) {
  const simt::launch_config config = work.config;
  work.config.dependent = config.dependent && chosen.device.compute_capability >= 90;
  if (const launch_result refusal = check_limits(config); refusal.code != cudaSuccess) {
    report_refused_launch(work, refusal.cause, refusal.remedies);
    return {remembered(refusal.code), refusal.cause};
  }
  return {remembered(submit(config.stream, std::move(work)))};
}

}  // namespace lockstep::detail::engine

using namespace lockstep::detail::engine;

cudaError_t cudaGetDeviceCount(int* count) { return answer(count, 1); }
cudaError_t cudaGetDevice(int* device) { return answer(device, 0); }
cudaError_t cudaSetDevice(int device) { return remembered(device == 0 ? cudaSuccess : cudaErrorInvalidDevice); }
cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp* /*wanted*/) { return answer(device, 0); }
cudaError_t cudaRuntimeGetVersion(int* version) { return answer(version, CUDART_VERSION); }
cudaError_t cudaDriverGetVersion(int* version) { return answer(version, CUDART_VERSION); }

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* result, int device) {
  if (device != 0) return remembered(cudaErrorInvalidDevice);
  if (result == nullptr) return remembered(cudaErrorInvalidValue);
  *result = properties();
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* result, cudaDeviceAttr attribute, int device) {
  if (device != 0) return remembered(cudaErrorInvalidDevice);
  if (attribute < 1 || attribute >= cudaDevAttrMax) return remembered(cudaErrorInvalidValue);
  return answer(result, attribute_of(properties(), attribute));
}

cudaError_t cudaDeviceGetPCIBusId(char* text, int bytes, int device) {
  if (device != 0) return remembered(cudaErrorInvalidDevice);
  if (text == nullptr || bytes < 1) return remembered(cudaErrorInvalidValue);
  std::snprintf(text, static_cast<std::size_t>(bytes), "0000:%02x:00.0", properties().pciBusID);
  return cudaSuccess;
}

// Allocations, streams and variables outlive it.
cudaError_t cudaDeviceReset() { return cudaDeviceSynchronize(); }

cudaError_t cudaDeviceCanAccessPeer(int* /*can*/, int /*device*/, int /*peer*/) {
  return remembered(cudaErrorInvalidDevice);
}
