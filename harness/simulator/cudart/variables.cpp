// The runtime's calls that take a __device__ or __constant__ variable.
#include "cudart/registry.hpp"
#include "cudart/runtime.hpp"
#include "device/report.hpp"

namespace lockstep::detail::ptx {
namespace {

// Calls action(address, site) with that part of a variable.
template <class Action>
cudaError_t with_symbol(const void* symbol, std::size_t offset, std::size_t bytes, const void* site, Action action) {
  return runtime_call([&] {
    site = with_callers(site);
    const allocation_state* home = find_symbol(symbol);
    if (home == nullptr) return failed_call(cudaErrorInvalidSymbol, site, "a symbol that is not a device variable");
    if (offset > home->bytes || bytes > home->bytes - offset) {
      return failed_call(
          cudaErrorInvalidValue, site,
          formatted("a copy of %zu bytes at offset %zu of a variable of %zu bytes", bytes, offset, home->bytes));
    }
    return action(static_cast<std::byte*>(home->address()) + offset, site);
  });
}

}  // namespace
}  // namespace lockstep::detail::ptx

using namespace lockstep::detail::ptx;

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, std::size_t bytes, std::size_t offset,
                               cudaMemcpyKind kind) {
  return with_symbol(symbol, offset, bytes, __builtin_return_address(0),
                     [&](void* to, const void* site) { return copy(to, from, bytes, kind, nullptr, true, site); });
}

cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, std::size_t bytes, std::size_t offset,
                                 cudaMemcpyKind kind) {
  return with_symbol(symbol, offset, bytes, __builtin_return_address(0),
                     [&](void* from, const void* site) { return copy(to, from, bytes, kind, nullptr, true, site); });
}

cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, std::size_t bytes, std::size_t offset,
                                    cudaMemcpyKind kind, cudaStream_t stream) {
  return with_symbol(symbol, offset, bytes, __builtin_return_address(0),
                     [&](void* to, const void* site) { return copy(to, from, bytes, kind, stream, false, site); });
}

cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, std::size_t bytes, std::size_t offset,
                                      cudaMemcpyKind kind, cudaStream_t stream) {
  return with_symbol(symbol, offset, bytes, __builtin_return_address(0),
                     [&](void* from, const void* site) { return copy(to, from, bytes, kind, stream, false, site); });
}

cudaError_t cudaGetSymbolAddress(void** address, const void* symbol) {
  return with_symbol(symbol, 0, 0, __builtin_return_address(0), [&](void* start, const void* /*site*/) {
    *address = start;
    return cudaSuccess;
  });
}

cudaError_t cudaGetSymbolSize(std::size_t* bytes, const void* symbol) {
  return with_symbol(symbol, 0, 0, __builtin_return_address(0), [&](void* start, const void* /*site*/) {
    *bytes = allocation_at(start)->bytes;
    return cudaSuccess;
  });
}
