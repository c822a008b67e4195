// The runtime's calls that copy and fill.
#include <cstring>

#include "cudart/runtime.hpp"
#include "device/allocations.hpp"
#include "device/report.hpp"

namespace lockstep::detail::engine {
namespace {

// `action` is such as "a copy from". Pageable host memory has no bounds that the runtime knows.
cudaError_t check_bounds(const char* action, const void* address, std::size_t bytes, bool must_be_known,
                         const void* site) {
  const auto refused = [&](const std::string& place) {
    return failed_call(cudaErrorInvalidValue, site, action + place);
  };
  if (address == nullptr) return refused(" a null pointer");
  const allocation_state* home = allocation_at(address);
  if (home == nullptr) return must_be_known ? refused(" an address that is not device memory") : cudaSuccess;
  const std::size_t within = offset_of(address) - home->offset;
  if (within < home->bytes && bytes <= home->bytes - within) return cudaSuccess;
  return refused(formatted(" %zu bytes at offset %td of an allocation of %zu bytes", bytes,
                           static_cast<std::ptrdiff_t>(within), home->bytes));
}

cudaError_t submit_copy(void* to, const void* from, std::size_t bytes, cudaStream_t handle, bool wait,
                        const void* site) {
  const CUstream_st* stream = find_stream(handle);
  if (bytes == 0) return stream != nullptr ? cudaSuccess : cudaErrorInvalidResourceHandle;
  const bool is_captured = stream != nullptr && stream->capturing;
  const bool to_pageable = allocation_at(to) == nullptr;
  const bool from_pageable = allocation_at(from) == nullptr;
  operation work{cudaGraphNodeTypeMemcpy, "a copy", site, [=] { std::memmove(to, from, bytes); }};
  if (!from_pageable) work.read = {from, bytes};
  if (!to_pageable) work.written = {to, bytes};

  // As in CUDA, pageable memory is the caller's again when the call returns.
  wait = (wait || to_pageable) && !is_captured;
  // cudaMemcpy may return once it has staged the bytes, before they reach the device.
  if (wait && from_pageable && !to_pageable && allocation_at(to)->kind == cudaMemoryTypeDevice) {
    synchronise(handle);  // submit() meets the same errors, and notes them
    wait = false;
  }
  if (from_pageable && !wait && !is_captured) {
    const auto* first = static_cast<const std::byte*>(from);
    work.action = [to, staged = std::vector(first, first + bytes)]() mutable {
      std::memcpy(to, staged.data(), staged.size());
      staged = std::vector<std::byte>();
    };
  }
  RETURN_IF_FAILED(submit(handle, std::move(work)));
  return wait ? synchronise(handle) : cudaSuccess;
}

}  // namespace

cudaError_t copy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind, cudaStream_t stream, bool wait,
                 const void* site) {
  return runtime_call([&] {
    if (kind > cudaMemcpyDefault) return cudaErrorInvalidMemcpyDirection;
    const bool within_device = kind == cudaMemcpyDeviceToDevice;
    if (bytes != 0) {
      RETURN_IF_FAILED(check_bounds("a copy to", to, bytes, within_device || kind == cudaMemcpyHostToDevice, site));
      RETURN_IF_FAILED(check_bounds("a copy from", from, bytes, within_device || kind == cudaMemcpyDeviceToHost, site));
    }
    return submit_copy(to, from, bytes, stream, wait && !within_device, site);
  });
}

cudaError_t fill(void* to, int value, std::size_t bytes, cudaStream_t stream, bool wait_for_host_memory,
                 const void* site) {
  return runtime_call([&] {
    if (bytes == 0) return cudaSuccess;
    RETURN_IF_FAILED(check_bounds("a fill of", to, bytes, true, site));
    RETURN_IF_FAILED(submit(
        stream, {cudaGraphNodeTypeMemset, "a fill", site, [=] { std::memset(to, value, bytes); }, {}, {to, bytes}}));
    return wait_for_host_memory && allocation_at(to)->kind != cudaMemoryTypeDevice ? synchronise(stream) : cudaSuccess;
  });
}

}  // namespace lockstep::detail::engine

using namespace lockstep::detail::engine;

cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  return copy(to, from, bytes, kind, nullptr, true, __builtin_return_address(0));
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  return copy(to, from, bytes, kind, stream, false, __builtin_return_address(0));
}

cudaError_t cudaMemset(void* to, int value, std::size_t bytes) {
  return fill(to, value, bytes, nullptr, true, __builtin_return_address(0));
}

cudaError_t cudaMemsetAsync(void* to, int value, std::size_t bytes, cudaStream_t stream) {
  return fill(to, value, bytes, stream, false, __builtin_return_address(0));
}
