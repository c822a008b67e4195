// Launching a kernel, and asking how many of its blocks are resident.
#pragma once

#include <cuda_runtime.h>

#include <type_traits>
#include <vector>

#include <lockstep/simt/device.cuh>
#include <lockstep/simt/types.cuh>
#include <lockstep/status.cuh>

namespace lockstep::detail {
inline namespace LOCKSTEP_DETAIL_BUILD {

// Asking the driver costs a good part of a launch, so each thread remembers the answers for each device.
template <class Question, class Answer, class Ask>
status ask_once(const Question& question, Answer& answer, Ask ask) {
  struct entry {
    Question question;
    device_key device;
    Answer answer;
  };
  thread_local std::vector<entry> known;
  device_key device;
  LOCKSTEP_DETAIL_TRY(find_current_device(device));
  for (const entry& each : known) {
    if (each.question == question && each.device == device) {
      answer = each.answer;
      return {};
    }
  }
  LOCKSTEP_DETAIL_TRY(ask());
  known.push_back({question, device, answer});
  return {};
}

struct kernel_facts {
  std::size_t static_shared_bytes = 0;
  int built_for = 0;  // the compute capability that the code which runs was written for
};

inline status describe_kernel(const void* kernel, kernel_facts& facts) {
  return ask_once(kernel, facts, [&]() -> status {
    cudaFuncAttributes attributes{};
    LOCKSTEP_DETAIL_TRY(cudaFuncGetAttributes(&attributes, kernel));
    facts = {attributes.sharedSizeBytes, attributes.ptxVersion};
    return {};
  });
}

// The limit belongs to the kernel, and host threads may launch it with different sizes, so all of them set the largest.
// It is not remembered, because cudaDeviceReset() lowers it again.
inline status allow_shared_bytes(const void* kernel, std::size_t bytes) {
  constexpr std::size_t without_opt_in = 48 * 1024;  // static and dynamic together
  if (bytes == 0) return {};
  kernel_facts facts;
  LOCKSTEP_DETAIL_TRY(describe_kernel(kernel, facts));
  if (facts.static_shared_bytes + bytes <= without_opt_in) return {};
  cudaFuncAttributes attributes{};
  LOCKSTEP_DETAIL_TRY(cudaFuncGetAttributes(&attributes, kernel));
  if (bytes <= static_cast<std::size_t>(attributes.maxDynamicSharedSizeBytes)) return {};
  device_info device;
  LOCKSTEP_DETAIL_TRY(describe_current_device(device));
  const std::size_t most = device.shared_bytes_per_block - facts.static_shared_bytes;
  if (bytes > most) {
    return {cudaErrorInvalidConfiguration, "the kernel needs more shared memory than a block of this device has"};
  }
  return cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, static_cast<int>(most));
}

struct block_shape {
  const void* kernel;
  int threads;
  std::size_t shared_bytes;

  bool operator==(const block_shape&) const = default;
};

inline status count_resident_blocks(const block_shape& shape, int& blocks) {
  return ask_once(shape, blocks, [&]() -> status {
    LOCKSTEP_DETAIL_TRY(allow_shared_bytes(shape.kernel, shape.shared_bytes));
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, shape.kernel, shape.threads, shape.shared_bytes);
  });
}

// How many blocks of a kernel one multiprocessor holds at once.
template <class... Parameters>
status count_resident_blocks(void (*kernel)(Parameters...), int threads, std::size_t shared_bytes, int& blocks) {
  return count_resident_blocks({reinterpret_cast<const void*>(kernel), threads, shared_bytes}, blocks);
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
    kernel_facts facts;
    LOCKSTEP_DETAIL_TRY(describe_kernel(kernel, facts));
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
