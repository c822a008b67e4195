// The runtime's error codes: those that the simulator or the library can return.
#include <cstdlib>
#include <cstring>
#include <set>
#include <utility>

#include "cudart/runtime.hpp"
#include "interpreter/findings.hpp"

namespace lockstep::detail::engine {
namespace {

thread_local cudaError_t last_error = cudaSuccess;

struct error {
  cudaError_t code;
  const char* name;
  const char* text;
};

constexpr error errors[] = {
    {cudaSuccess, "cudaSuccess", "no error"},
    {cudaErrorInvalidValue, "cudaErrorInvalidValue", "invalid argument"},
    {cudaErrorMemoryAllocation, "cudaErrorMemoryAllocation", "out of memory"},
    {cudaErrorInvalidConfiguration, "cudaErrorInvalidConfiguration", "invalid configuration argument"},
    {cudaErrorInvalidPitchValue, "cudaErrorInvalidPitchValue", "invalid pitch argument"},
    {cudaErrorInvalidSymbol, "cudaErrorInvalidSymbol", "invalid device symbol"},
    {cudaErrorMissingConfiguration, "cudaErrorMissingConfiguration", "the kernel was called without a configuration"},
    {cudaErrorInvalidDeviceFunction, "cudaErrorInvalidDeviceFunction", "invalid device function"},
    {cudaErrorUnsupportedLimit, "cudaErrorUnsupportedLimit", "the device has no such limit"},
    {cudaErrorHostMemoryAlreadyRegistered, "cudaErrorHostMemoryAlreadyRegistered", "the memory is already registered"},
    {cudaErrorHostMemoryNotRegistered, "cudaErrorHostMemoryNotRegistered", "the memory is not registered"},
    {cudaErrorInvalidClusterSize, "cudaErrorInvalidClusterSize", "invalid cluster size"},
    {cudaErrorInvalidMemcpyDirection, "cudaErrorInvalidMemcpyDirection", "invalid copy direction"},
    {cudaErrorNoDevice, "cudaErrorNoDevice", "no CUDA device"},
    {cudaErrorInvalidDevice, "cudaErrorInvalidDevice", "invalid device ordinal"},
    {cudaErrorInvalidResourceHandle, "cudaErrorInvalidResourceHandle", "invalid resource handle"},
    {cudaErrorIllegalState, "cudaErrorIllegalState", "the operation cannot be performed in the present state"},
    {cudaErrorNotReady, "cudaErrorNotReady", "device not ready"},
    {cudaErrorLaunchOutOfResources, "cudaErrorLaunchOutOfResources", "too many resources requested for launch"},
    {cudaErrorCooperativeLaunchTooLarge, "cudaErrorCooperativeLaunchTooLarge", "too many blocks in cooperative launch"},
    {cudaErrorNotSupported, "cudaErrorNotSupported", "operation not supported"},
    {cudaErrorStreamCaptureUnsupported, "cudaErrorStreamCaptureUnsupported",
     "operation not permitted when stream is capturing"},
    {cudaErrorStreamCaptureInvalidated, "cudaErrorStreamCaptureInvalidated",
     "an earlier error has invalidated the capture"},
    {cudaErrorStreamCaptureMerge, "cudaErrorStreamCaptureMerge", "operation would merge two captures"},
    {cudaErrorStreamCaptureUnmatched, "cudaErrorStreamCaptureUnmatched", "the capture was not begun in this stream"},
    {cudaErrorStreamCaptureUnjoined, "cudaErrorStreamCaptureUnjoined", "the capture has a fork that was not joined"},
    {cudaErrorStreamCaptureIsolation, "cudaErrorStreamCaptureIsolation",
     "operation would depend on work outside the capture"},
    {cudaErrorStreamCaptureImplicit, "cudaErrorStreamCaptureImplicit",
     "operation would make the legacy stream depend on a capturing stream"},
    {cudaErrorGraphExecUpdateFailure, "cudaErrorGraphExecUpdateFailure", "the graph differs too much for an update"},
    {cudaErrorCapturedEvent, "cudaErrorCapturedEvent", "the event was last recorded in a capture"},
    {cudaErrorStreamCaptureWrongThread, "cudaErrorStreamCaptureWrongThread", "the capture was begun by another thread"},
};

error find_error(cudaError_t code) {
  for (const error& each : errors) {
    if (each.code == code) return each;
  }
  return {code, "unrecognized error code", "unrecognized error code"};
}

}  // namespace

cudaError_t not_simulated(const std::string& feature) { ptx::refuse(feature); }

cudaError_t failed_call(cudaError_t code, const void* site, const std::string& cause) {
  static auto* const noted = new std::set<const void*>;
  if (std::getenv(ptx::log_variable) != nullptr && noted->insert(site).second)
    ptx::write_record(ptx::note_record, find_error(code).name + (" for " + cause), source_lines(site));
  return code;
}

cudaError_t remembered(cudaError_t code) {
  if (code != cudaSuccess && code != cudaErrorNotReady) last_error = code;
  return code;
}

}  // namespace lockstep::detail::engine

namespace lockstep::detail::ptx {

// For each call of the real runtime that has no stand-in.
[[noreturn]] void refuse_call(const char* name, const void* site) {
  constexpr std::pair<const char*, const char*> features[] = {{"Texture", "textures"},
                                                              {"Surface", "surfaces"},
                                                              {"Array", "the arrays of textures"},
                                                              {"ChannelDesc", "textures"},
                                                              {"Graphics", "graphics interoperation"},
                                                              {"Ipc", "memory shared between processes"},
                                                              {"Peer", "several devices"}};
  const device_lock lock;
  site = with_callers(site);
  for (const auto& [part, feature] : features) {
    if (std::strstr(name, part) != nullptr) refuse(formatted("%s (the call %s)", feature, name), source_lines(site));
  }
  refuse(formatted("the call %s", name), source_lines(site));
}

}  // namespace lockstep::detail::ptx

using namespace lockstep::detail::engine;

cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }
cudaError_t cudaPeekAtLastError() { return last_error; }
const char* cudaGetErrorName(cudaError_t error) { return find_error(error).name; }
const char* cudaGetErrorString(cudaError_t error) { return find_error(error).text; }
