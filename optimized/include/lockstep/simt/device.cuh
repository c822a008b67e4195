// What dispatch knows of the device and of the architectures this file is compiled for.
#pragma once

#include <cuda_runtime.h>

#include <lockstep/simt/types.cuh>
#include <lockstep/status.cuh>

// Whatever leads to a launch, or gives CUDA a stream, lives in this inline namespace. Its name has the architectures,
// because files built for different ones hold different code under the same template names. It also says which default
// stream the file has: with --default-stream per-thread, CUDA's header renames each function that takes a stream to one
// that ends in _ptsz. It is hidden, because each shared library registers its kernels with its own copy of the runtime,
// and must not be given another library's launcher by the dynamic linker.
#ifdef cudaLaunchKernelExC
#define LOCKSTEP_DETAIL_JOIN(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, ...) \
  sm_##a##b##c##d##e##f##g##h##i##j##k##l##m##n##o##p##_ptsz
#else
#define LOCKSTEP_DETAIL_JOIN(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, ...) \
  sm_##a##b##c##d##e##f##g##h##i##j##k##l##m##n##o##p
#endif
#define LOCKSTEP_DETAIL_NAME(...) LOCKSTEP_DETAIL_JOIN(__VA_ARGS__, , , , , , , , , , , , , , , , )
#define LOCKSTEP_DETAIL_BUILD LOCKSTEP_DETAIL_NAME(__CUDA_ARCH_LIST__) __attribute__((visibility("hidden")))

namespace lockstep::detail {
inline namespace LOCKSTEP_DETAIL_BUILD {

// Ascending, as nvcc spells them: 900 for sm_90.
inline constexpr int compiled_architectures[] = {__CUDA_ARCH_LIST__};

// The key of whatever is cached about a device. The ordinal alone is not enough: simulator::set_device() puts another
// device under it, which gets another bus.
struct device_key {
  int ordinal = -1, bus = 0;

  bool operator==(const device_key&) const = default;
};

inline status find_current_device(device_key& key) {
  LOCKSTEP_DETAIL_TRY(cudaGetDevice(&key.ordinal));
  return cudaDeviceGetAttribute(&key.bus, cudaDevAttrPciBusId, key.ordinal);
}

inline status describe_current_device(device_info& device) {
  device_key key;
  LOCKSTEP_DETAIL_TRY(find_current_device(key));
  thread_local device_key last_key;
  thread_local device_info last;
  if (last_key != key) {
    int major = 0, minor = 0, multiprocessors = 0, shared_bytes = 0;
    LOCKSTEP_DETAIL_TRY(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, key.ordinal));
    LOCKSTEP_DETAIL_TRY(cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, key.ordinal));
    LOCKSTEP_DETAIL_TRY(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, key.ordinal));
    LOCKSTEP_DETAIL_TRY(cudaDeviceGetAttribute(&shared_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, key.ordinal));
    last = {key.ordinal, major * 10 + minor, multiprocessors, static_cast<std::size_t>(shared_bytes)};
    last_key = key;
  }
  device = last;
  return {};
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
