// The calls of a program built with --default-stream per-thread, for which stream 0 is the calling thread's own.
#include <cuda_runtime_api.h>

#include <type_traits>

extern "C" cudaError_t __cudaLaunchKernel(const void*, dim3, dim3, void**, std::size_t, cudaStream_t);

namespace {

template <class T>
T per_thread(T argument) {
  if constexpr (std::is_same_v<T, cudaStream_t>) return argument == nullptr ? cudaStreamPerThread : argument;
  return argument;
}

template <class... Parameters, cudaError_t (*Call)(Parameters...)>
auto* forwarder_of(std::integral_constant<cudaError_t (*)(Parameters...), Call> /*call*/) {
  return +[](Parameters... arguments) { return Call(per_thread(arguments)...); };
}

cudaError_t then_wait(cudaError_t code) {
  return code != cudaSuccess ? code : cudaStreamSynchronize(cudaStreamPerThread);
}

}  // namespace

// An indirect function lets the loader bind the name to the forwarder, whatever its parameters are.
#define LOCKSTEP_PER_THREAD(name)                                                                                   \
  static decltype(&name) resolve_##name() { return forwarder_of(std::integral_constant<decltype(&name), name>{}); } \
  [[gnu::ifunc("resolve_" #name)]] decltype(name) name##_ptsz

extern "C" {

LOCKSTEP_PER_THREAD(__cudaLaunchKernel);
LOCKSTEP_PER_THREAD(cudaEventRecord);
LOCKSTEP_PER_THREAD(cudaEventRecordWithFlags);
LOCKSTEP_PER_THREAD(cudaFreeAsync);
LOCKSTEP_PER_THREAD(cudaGetDriverEntryPointByVersion);
LOCKSTEP_PER_THREAD(cudaGraphLaunch);
LOCKSTEP_PER_THREAD(cudaGraphUpload);
LOCKSTEP_PER_THREAD(cudaLaunchCooperativeKernel);
LOCKSTEP_PER_THREAD(cudaLaunchHostFunc);
LOCKSTEP_PER_THREAD(cudaLaunchKernel);
LOCKSTEP_PER_THREAD(cudaMallocAsync);
LOCKSTEP_PER_THREAD(cudaMallocFromPoolAsync);
LOCKSTEP_PER_THREAD(cudaMemPrefetchAsync);
LOCKSTEP_PER_THREAD(cudaMemcpy2DAsync);
LOCKSTEP_PER_THREAD(cudaMemcpy3DAsync);
LOCKSTEP_PER_THREAD(cudaMemcpyAsync);
LOCKSTEP_PER_THREAD(cudaMemcpyFromSymbolAsync);
LOCKSTEP_PER_THREAD(cudaMemcpyToSymbolAsync);
LOCKSTEP_PER_THREAD(cudaMemset2DAsync);
LOCKSTEP_PER_THREAD(cudaMemset3DAsync);
LOCKSTEP_PER_THREAD(cudaMemsetAsync);
LOCKSTEP_PER_THREAD(cudaStreamAddCallback);
LOCKSTEP_PER_THREAD(cudaStreamAttachMemAsync);
LOCKSTEP_PER_THREAD(cudaStreamBeginCapture);
LOCKSTEP_PER_THREAD(cudaStreamEndCapture);
LOCKSTEP_PER_THREAD(cudaStreamGetCaptureInfo);
LOCKSTEP_PER_THREAD(cudaStreamGetDevice);
LOCKSTEP_PER_THREAD(cudaStreamGetFlags);
LOCKSTEP_PER_THREAD(cudaStreamGetId);
LOCKSTEP_PER_THREAD(cudaStreamGetPriority);
LOCKSTEP_PER_THREAD(cudaStreamIsCapturing);
LOCKSTEP_PER_THREAD(cudaStreamQuery);
LOCKSTEP_PER_THREAD(cudaStreamSetAttribute);
LOCKSTEP_PER_THREAD(cudaStreamSynchronize);
LOCKSTEP_PER_THREAD(cudaStreamWaitEvent);

cudaError_t cudaLaunchKernelExC_ptsz(const cudaLaunchConfig_t* given, const void* kernel, void** arguments) {
  cudaLaunchConfig_t config = *given;
  config.stream = per_thread(config.stream);
  return cudaLaunchKernelExC(&config, kernel, arguments);
}

cudaError_t cudaMemcpy_ptds(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  return then_wait(cudaMemcpyAsync(to, from, bytes, kind, cudaStreamPerThread));
}

cudaError_t cudaMemset_ptds(void* to, int value, std::size_t bytes) {
  return then_wait(cudaMemsetAsync(to, value, bytes, cudaStreamPerThread));
}

cudaError_t cudaMemcpy2D_ptds(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                              std::size_t width, std::size_t height, cudaMemcpyKind kind) {
  return then_wait(cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, width, height, kind, cudaStreamPerThread));
}

cudaError_t cudaMemcpy3D_ptds(const cudaMemcpy3DParms* given) {
  return then_wait(cudaMemcpy3DAsync(given, cudaStreamPerThread));
}

cudaError_t cudaMemset2D_ptds(void* to, std::size_t pitch, int value, std::size_t width, std::size_t height) {
  return then_wait(cudaMemset2DAsync(to, pitch, value, width, height, cudaStreamPerThread));
}

cudaError_t cudaMemset3D_ptds(cudaPitchedPtr to, int value, cudaExtent size) {
  return then_wait(cudaMemset3DAsync(to, value, size, cudaStreamPerThread));
}

cudaError_t cudaMemcpyToSymbol_ptds(const void* symbol, const void* from, std::size_t bytes, std::size_t offset,
                                    cudaMemcpyKind kind) {
  return then_wait(cudaMemcpyToSymbolAsync(symbol, from, bytes, offset, kind, cudaStreamPerThread));
}

cudaError_t cudaMemcpyFromSymbol_ptds(void* to, const void* symbol, std::size_t bytes, std::size_t offset,
                                      cudaMemcpyKind kind) {
  return then_wait(cudaMemcpyFromSymbolAsync(to, symbol, bytes, offset, kind, cudaStreamPerThread));
}

}  // extern "C"
