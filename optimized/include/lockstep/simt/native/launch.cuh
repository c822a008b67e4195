// Launching a kernel on the GPU.
#pragma once

#include <cuda_runtime.h>

#include <type_traits>
#include <vector>

#include <lockstep/simt/native/device.cuh>
#include <lockstep/simt/types.cuh>
#include <lockstep/status.cuh>

namespace lockstep::detail {
inline namespace LOCKSTEP_DETAIL_BUILD {

// The limit belongs to the kernel, and host threads may launch it with different sizes, so all of them set the largest.
inline status allow_shared_bytes(const void* kernel, std::size_t bytes) {
  constexpr std::size_t without_opt_in = 48 * 1024;
  if (bytes <= without_opt_in) return {};
  device_info device;
  LOCKSTEP_DETAIL_TRY(describe_current_device(device));
  cudaFuncAttributes attributes{};
  LOCKSTEP_DETAIL_TRY(cudaFuncGetAttributes(&attributes, kernel));
  if (bytes <= static_cast<std::size_t>(attributes.maxDynamicSharedSizeBytes)) return {};
  const std::size_t most = device.shared_bytes_per_block - attributes.sharedSizeBytes;
  if (bytes > most) {
    return {cudaErrorInvalidConfiguration, "the kernel needs more shared memory than a block of this device has"};
  }
  return cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, static_cast<int>(most));
}

// What the driver says of a kernel at one launch shape. Asking costs a good part of a launch, so each thread remembers.
struct kernel_facts {
  const void* kernel;
  int device, threads;
  std::size_t shared_bytes;
  int resident_blocks = 0;
  int built_for = 0;  // the compute capability that the code which runs was written for
};

inline status describe_kernel(const void* kernel, int threads, std::size_t shared_bytes, kernel_facts& facts) {
  int device = 0;
  LOCKSTEP_DETAIL_TRY(cudaGetDevice(&device));
  thread_local std::vector<kernel_facts> known;
  for (const kernel_facts& each : known) {
    if (each.kernel == kernel && each.device == device && each.threads == threads &&
        each.shared_bytes == shared_bytes) {
      facts = each;
      return {};
    }
  }
  facts = {kernel, device, threads, shared_bytes};
  cudaFuncAttributes attributes{};
  LOCKSTEP_DETAIL_TRY(cudaFuncGetAttributes(&attributes, kernel));
  facts.built_for = attributes.ptxVersion;
  LOCKSTEP_DETAIL_TRY(allow_shared_bytes(kernel, shared_bytes));
  LOCKSTEP_DETAIL_TRY(
      cudaOccupancyMaxActiveBlocksPerMultiprocessor(&facts.resident_blocks, kernel, threads, shared_bytes));
  known.push_back(facts);
  return {};
}

// How many blocks of a kernel one multiprocessor holds at once.
template <class... Parameters>
status count_resident_blocks(void (*kernel)(Parameters...), int threads, std::size_t shared_bytes, int& blocks) {
  kernel_facts facts{};
  LOCKSTEP_DETAIL_TRY(describe_kernel(reinterpret_cast<const void*>(kernel), threads, shared_bytes, facts));
  blocks = facts.resident_blocks;
  return {};
}

inline status launch_erased(const void* kernel, const simt::launch_config& config, void** arguments) {
  LOCKSTEP_DETAIL_TRY(allow_shared_bytes(kernel, config.shared_bytes));
  cudaLaunchAttribute attributes[2]{};
  unsigned count = 0;
  if (config.cooperative) {
    attributes[count].id = cudaLaunchAttributeCooperative;
    attributes[count++].val.cooperative = 1;
  }
  if (config.dependent) {
    // In code built for an older GPU wait_for_previous_kernel() is empty, so that code must not start early.
    kernel_facts facts{};
    const auto threads = static_cast<int>(config.block.x * config.block.y * config.block.z);
    LOCKSTEP_DETAIL_TRY(describe_kernel(kernel, threads, config.shared_bytes, facts));
    if (facts.built_for >= 90) {
      attributes[count].id = cudaLaunchAttributeProgrammaticStreamSerialization;
      attributes[count++].val.programmaticStreamSerializationAllowed = 1;
    }
  }
  const cudaLaunchConfig_t launch{config.grid, config.block, config.shared_bytes, config.stream, attributes, count};
  return cudaLaunchKernelExC(&launch, kernel, arguments);
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail

namespace lockstep::simt {
inline namespace LOCKSTEP_DETAIL_BUILD {

// Arguments convert to the kernel's parameters as they do in a <<<...>>> launch.
template <class... Parameters>
status launch(void (*kernel)(Parameters...), const launch_config& config,
              std::type_identity_t<Parameters>... arguments) {
  void* addresses[] = {&arguments..., nullptr};
  return detail::launch_erased(reinterpret_cast<const void*>(kernel), config, addresses);
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::simt
