// The runtime's calls that take a __device__ or __constant__ variable.
#include "cudart/registry.hpp"
#include "cudart/runtime.hpp"

namespace lockstep::detail::ptx {
namespace {

// Calls action(address) with that part of a variable.
template <class Action>
cudaError_t with_symbol(const void* symbol, std::size_t offset, std::size_t bytes, Action action) {
  return runtime_call([&] {
    const allocation_state* home = find_symbol(symbol);
    if (home == nullptr) return cudaErrorInvalidSymbol;
    if (offset > home->bytes || bytes > home->bytes - offset) return cudaErrorInvalidValue;
    return action(static_cast<std::byte*>(home->address()) + offset);
  });
}

}  // namespace
}  // namespace lockstep::detail::ptx

using namespace lockstep::detail::ptx;

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, std::size_t bytes, std::size_t offset,
                               cudaMemcpyKind kind) {
  const void* site = __builtin_return_address(0);
  return with_symbol(symbol, offset, bytes, [&](void* to) { return copy(to, from, bytes, kind, nullptr, true, site); });
}

cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, std::size_t bytes, std::size_t offset,
                                 cudaMemcpyKind kind) {
  const void* site = __builtin_return_address(0);
  return with_symbol(symbol, offset, bytes,
                     [&](void* from) { return copy(to, from, bytes, kind, nullptr, true, site); });
}

cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, std::size_t bytes, std::size_t offset,
                                    cudaMemcpyKind kind, cudaStream_t stream) {
  const void* site = __builtin_return_address(0);
  return with_symbol(symbol, offset, bytes, [&](void* to) { return copy(to, from, bytes, kind, stream, false, site); });
}

cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, std::size_t bytes, std::size_t offset,
                                      cudaMemcpyKind kind, cudaStream_t stream) {
  const void* site = __builtin_return_address(0);
  return with_symbol(symbol, offset, bytes,
                     [&](void* from) { return copy(to, from, bytes, kind, stream, false, site); });
}

cudaError_t cudaGetSymbolAddress(void** address, const void* symbol) {
  return with_symbol(symbol, 0, 0, [&](void* start) {
    *address = start;
    return cudaSuccess;
  });
}

cudaError_t cudaGetSymbolSize(std::size_t* bytes, const void* symbol) {
  return with_symbol(symbol, 0, 0, [&](void* start) {
    *bytes = allocation_at(start)->bytes;
    return cudaSuccess;
  });
}
