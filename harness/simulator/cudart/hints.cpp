// The runtime's calls that change only how fast a GPU is, and its limits. What they set is remembered or ignored.
#include "cudart/runtime.hpp"
#include "device/allocations.hpp"

namespace lockstep::detail::engine {
namespace {

constinit unsigned device_flags = 0;
constinit cudaFuncCache cache_preference = cudaFuncCachePreferNone;
constinit std::array<std::size_t, 8> limits{1024, std::size_t{1} << 20};

std::size_t& value_of(cudaLimit limit) { return limit == cudaLimitMallocHeapSize ? heap_limit : limits[limit]; }

cudaError_t require_stream(cudaStream_t stream) {
  return runtime_call([&] { return find_stream(stream) != nullptr ? cudaSuccess : cudaErrorInvalidResourceHandle; });
}

}  // namespace
}  // namespace lockstep::detail::engine

using namespace lockstep::detail::engine;

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  device_flags = flags;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  *flags = device_flags;
  return cudaSuccess;
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, std::size_t value) {
  if (limit >= limits.size()) return remembered(cudaErrorUnsupportedLimit);
  value_of(limit) = value;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetLimit(std::size_t* value, cudaLimit limit) {
  if (limit >= limits.size()) return remembered(cudaErrorUnsupportedLimit);
  *value = value_of(limit);
  return cudaSuccess;
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  if (least != nullptr) *least = 0;
  if (greatest != nullptr) *greatest = -5;
  return cudaSuccess;
}

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache preference) {
  cache_preference = preference;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* preference) {
  *preference = cache_preference;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetSharedMemConfig(cudaSharedMemConfig* bank_size) {
  *bank_size = cudaSharedMemBankSizeFourByte;
  return cudaSuccess;
}

cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig /*bank_size*/) { return cudaSuccess; }
cudaError_t cudaInitDevice(int device, unsigned, unsigned) { return cudaSetDevice(device); }
cudaError_t cudaCtxResetPersistingL2Cache() { return cudaSuccess; }
cudaError_t cudaMemAdvise(const void*, std::size_t, cudaMemoryAdvise, cudaMemLocation) { return cudaSuccess; }
cudaError_t cudaMemPrefetchAsync(const void*, std::size_t, cudaMemLocation, unsigned, cudaStream_t stream) {
  return require_stream(stream);
}
cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void*, std::size_t, unsigned) {
  return require_stream(stream);
}
cudaError_t cudaStreamSetAttribute(cudaStream_t stream, cudaStreamAttrID, const cudaStreamAttrValue*) {
  return require_stream(stream);
}
cudaError_t cudaGraphUpload(cudaGraphExec_t, cudaStream_t stream) { return require_stream(stream); }
extern "C" cudaError_t cudaProfilerStart() { return cudaSuccess; }
extern "C" cudaError_t cudaProfilerStop() { return cudaSuccess; }
