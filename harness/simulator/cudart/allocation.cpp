// The runtime's calls that allocate and free, at once or in stream order.
#include <algorithm>
#include <unordered_map>

#include "cudart/runtime.hpp"
#include "device/allocations.hpp"
#include "device/report.hpp"
#include "device/settings.hpp"
#include "device/streams.hpp"
#include "interpreter/memory.hpp"
#include "interpreter/protection.hpp"

// A pool only keeps accounts. Its memory is fresh each time, so that a use after a free is always seen.
struct CUmemPoolHandle_st {
  std::unordered_map<cudaMemPoolAttr, std::uint64_t> attributes = {{cudaMemPoolReuseFollowEventDependencies, 1},
                                                                   {cudaMemPoolReuseAllowOpportunistic, 1},
                                                                   {cudaMemPoolReuseAllowInternalDependencies, 1}};
  bool destroyed = false;

  std::uint64_t& used() { return attributes[cudaMemPoolAttrUsedMemCurrent]; }
  std::uint64_t& reserved() { return attributes[cudaMemPoolAttrReservedMemCurrent]; }
  void raise(cudaMemPoolAttr attribute, std::uint64_t to) {
    attributes[attribute] = std::max(attributes[attribute], to);
  }
  void trim(std::uint64_t keep) { reserved() = std::max(used(), std::min(reserved(), keep)); }
};

namespace lockstep::detail::engine {
namespace {

struct holding {
  allocation memory;
  cudaMemPool_t pool = nullptr;
  bool in_graph = false;
};

struct accounts {
  std::unordered_map<const void*, holding> held;
  std::deque<CUmemPoolHandle_st> pools = std::deque<CUmemPoolHandle_st>(1);  // the first is the device's default
  cudaMemPool_t current_pool = &pools.front();
  std::size_t outside_pools = 0;
};

accounts& accounts_of_device() {
  static auto* const one = new accounts;
  return *one;
}

std::size_t free_bytes() {
  std::size_t taken = accounts_of_device().outside_pools;
  for (CUmemPoolHandle_st& pool : accounts_of_device().pools) taken += pool.reserved();
  return chosen.device.memory_bytes - std::min(taken, chosen.device.memory_bytes);
}

cudaError_t out_of_memory(std::size_t bytes, const void* site) {
  return failed_call(
      cudaErrorMemoryAllocation, site,
      formatted("%zu bytes, where the simulated device has %zu in all", bytes, chosen.device.memory_bytes));
}

cudaError_t not_allocated(const void* site) {
  return failed_call(cudaErrorInvalidValue, site, "a free of what is not allocated, or is free already");
}

bool is_pool(cudaMemPool_t pool) { return pool != nullptr && !pool->destroyed; }

// The attributes about reuse are ints, and the others 64 bits wide.
bool is_switch(cudaMemPoolAttr attribute) { return attribute < cudaMemPoolAttrReleaseThreshold; }

void open_account(const holding& taken) {
  accounts_of_device().held[taken.memory->address()] = taken;
  if (taken.pool == nullptr) {
    if (taken.memory->kind != cudaMemoryTypeHost) accounts_of_device().outside_pools += taken.memory->bytes;
    return;
  }
  const std::uint64_t used = taken.pool->used() += taken.memory->bytes;
  for (const cudaMemPoolAttr mark :
       {cudaMemPoolAttrUsedMemHigh, cudaMemPoolAttrReservedMemCurrent, cudaMemPoolAttrReservedMemHigh}) {
    taken.pool->raise(mark, used);
  }
}

void close_account(const void* address) {
  const holding given = accounts_of_device().held.extract(address).mapped();
  if (given.pool != nullptr) {
    given.pool->used() -= given.memory->bytes;
  } else if (given.memory->kind != cudaMemoryTypeHost) {
    accounts_of_device().outside_pools -= given.memory->bytes;
  }
}

cudaError_t allocate_now(void** address, std::size_t bytes, cudaMemoryType kind, const void* site) {
  return runtime_call([&] {
    if (address == nullptr) return cudaErrorInvalidValue;
    RETURN_IF_FAILED(check_unsafe_call());
    *address = nullptr;
    if (bytes == 0) return cudaSuccess;
    site = with_callers(site);
    if (kind != cudaMemoryTypeHost && bytes > free_bytes()) return out_of_memory(bytes, site);
    const allocation memory = reserve_allocation(bytes, kind, site);
    if (!memory) return cudaErrorMemoryAllocation;
    begin_life(*memory);
    open_account({memory});
    *address = memory->address();
    return cudaSuccess;
  });
}

cudaError_t free_now(void* address, bool pinned, const void* site) {
  return runtime_call([&] {
    if (address == nullptr) return cudaSuccess;
    RETURN_IF_FAILED(check_unsafe_call());
    const auto found = accounts_of_device().held.find(address);
    if (found == accounts_of_device().held.end()) return not_allocated(site);
    if ((found->second.memory->kind == cudaMemoryTypeHost) != pinned) {
      return failed_call(cudaErrorInvalidValue, site,
                         pinned ? "cudaFreeHost of device memory" : "cudaFree of pinned memory");
    }
    const allocation memory = found->second.memory;
    if (found->second.pool != nullptr) {
      // cudaFree does not wait for the work that uses a pool's memory.
      const std::size_t queue = open_queue(false);
      const auto end = [memory, site] { end_life(*memory, site); };
      enqueue(queue, std::make_shared<const operation>(
                         operation{cudaGraphNodeTypeMemFree, "a free", site, end, {}, {address, memory->bytes}}));
      close_queue(queue);
    } else {
      finish_all_work();
      end_life(*memory, site);
      if (memory->kind != cudaMemoryTypeDevice) ptx::make_inaccessible(*memory);
    }
    close_account(address);
    return cudaSuccess;
  });
}

cudaError_t allocate_in_stream(void** address, std::size_t bytes, cudaMemPool_t pool, cudaStream_t handle,
                               const void* site) {
  const CUstream_st* stream = find_stream(handle);
  if (stream == nullptr) return cudaErrorInvalidResourceHandle;
  if (address == nullptr || !is_pool(pool)) return cudaErrorInvalidValue;
  *address = nullptr;
  if (bytes == 0) return cudaSuccess;
  site = with_callers(site);
  if (bytes > free_bytes() + pool->reserved() - pool->used()) return out_of_memory(bytes, site);
  const allocation memory = reserve_allocation(bytes, cudaMemoryTypeDevice, site);
  if (!memory) return cudaErrorMemoryAllocation;
  RETURN_IF_FAILED(submit(handle, {cudaGraphNodeTypeMemAlloc,
                                   "an allocation",
                                   site,
                                   [memory] { begin_life(*memory); },
                                   {},
                                   {memory->address(), bytes}}));
  // A graph owns what it allocates, and no pool ever sees it.
  const bool in_graph = stream->capturing != nullptr;
  open_account({memory, in_graph ? nullptr : pool, in_graph});
  *address = memory->address();
  return cudaSuccess;
}

}  // namespace

void* allocate_at_offset(std::size_t bytes, std::size_t offset, unsigned char fill, const void* site) {
  const device_lock lock;
  if (check_unsafe_call() != cudaSuccess || bytes > free_bytes()) return nullptr;
  const allocation memory = reserve_allocation(bytes, cudaMemoryTypeDevice, site, offset % page_bytes);
  if (!memory) return nullptr;
  begin_life(*memory);
  std::fill_n(static_cast<unsigned char*>(memory->address()), bytes, fill);
  open_account({memory});
  return memory->address();
}

void trim_pools() {
  for (CUmemPoolHandle_st& pool : accounts_of_device().pools)
    pool.trim(pool.attributes[cudaMemPoolAttrReleaseThreshold]);
}

}  // namespace lockstep::detail::engine

using namespace lockstep::detail::engine;

cudaError_t cudaMalloc(void** address, std::size_t bytes) {
  return allocate_now(address, bytes, cudaMemoryTypeDevice, __builtin_return_address(0));
}

cudaError_t cudaMallocManaged(void** address, std::size_t bytes, unsigned /*flags*/) {
  return allocate_now(address, bytes, cudaMemoryTypeManaged, __builtin_return_address(0));
}

cudaError_t cudaMallocHost(void** address, std::size_t bytes) {
  return allocate_now(address, bytes, cudaMemoryTypeHost, __builtin_return_address(0));
}

cudaError_t cudaHostAlloc(void** address, std::size_t bytes, unsigned /*flags*/) {
  return allocate_now(address, bytes, cudaMemoryTypeHost, __builtin_return_address(0));
}

cudaError_t cudaFree(void* address) { return free_now(address, false, __builtin_return_address(0)); }
cudaError_t cudaFreeHost(void* address) { return free_now(address, true, __builtin_return_address(0)); }

cudaError_t cudaMallocFromPoolAsync(void** address, std::size_t bytes, cudaMemPool_t pool, cudaStream_t stream) {
  const void* site = __builtin_return_address(0);
  return runtime_call([&] { return allocate_in_stream(address, bytes, pool, stream, site); });
}

cudaError_t cudaMallocAsync(void** address, std::size_t bytes, cudaStream_t stream) {
  const void* site = __builtin_return_address(0);
  return runtime_call(
      [&] { return allocate_in_stream(address, bytes, accounts_of_device().current_pool, stream, site); });
}

cudaError_t cudaFreeAsync(void* address, cudaStream_t handle) {
  const void* site = __builtin_return_address(0);
  return runtime_call([&] {
    const CUstream_st* stream = find_stream(handle);
    if (stream == nullptr) return cudaErrorInvalidResourceHandle;
    if (address == nullptr) return cudaSuccess;
    const auto found = accounts_of_device().held.find(address);
    if (found == accounts_of_device().held.end()) return not_allocated(site);
    if (stream->capturing && !found->second.in_graph) return cudaErrorInvalidValue;
    const allocation memory = found->second.memory;
    RETURN_IF_FAILED(submit(handle, {cudaGraphNodeTypeMemFree,
                                     "a free",
                                     site,
                                     [memory, site] { end_life(*memory, site); },
                                     {},
                                     {address, memory->bytes}}));
    close_account(address);
    return cudaSuccess;
  });
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  return runtime_call([&] {
    if (free != nullptr) *free = free_bytes();
    if (total != nullptr) *total = chosen.device.memory_bytes;
    return cudaSuccess;
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* address) {
  return runtime_call([&] {
    *attributes = {};
    const allocation_state* home = allocation_at(address);
    if (lockstep::detail::ptx::registered_range_at(number_of(address)).second != 0) {
      attributes->type = cudaMemoryTypeHost;
      attributes->devicePointer = attributes->hostPointer = pointer_to(number_of(address));
    }
    if (home == nullptr || home->freed || offset_of(address) - home->offset >= home->bytes) return cudaSuccess;
    attributes->type = home->kind;
    attributes->devicePointer = pointer_to(number_of(address));
    if (home->kind != cudaMemoryTypeDevice) attributes->hostPointer = attributes->devicePointer;
    return cudaSuccess;
  });
}

cudaError_t cudaHostRegister(void* start, std::size_t bytes, unsigned /*flags*/) {
  return runtime_call([&] {
    if (start == nullptr || bytes == 0 || allocation_at(start) != nullptr) return cudaErrorInvalidValue;
    return lockstep::detail::ptx::registered_host_memory().emplace(number_of(start), bytes).second
               ? cudaSuccess
               : cudaErrorHostMemoryAlreadyRegistered;
  });
}

cudaError_t cudaHostUnregister(void* start) {
  return runtime_call([&] {
    finish_all_work();
    return lockstep::detail::ptx::registered_host_memory().erase(number_of(start)) != 0
               ? cudaSuccess
               : cudaErrorHostMemoryNotRegistered;
  });
}

cudaError_t cudaHostGetDevicePointer(void** on_device, void* on_host, unsigned /*flags*/) {
  return runtime_call([&] {
    const allocation_state* home = allocation_at(on_host);
    const bool is_pinned = home != nullptr ? home->kind == cudaMemoryTypeHost
                                           : lockstep::detail::ptx::registered_range_at(number_of(on_host)).second != 0;
    *on_device = is_pinned ? on_host : nullptr;
    return is_pinned ? cudaSuccess : cudaErrorInvalidValue;
  });
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  return runtime_call([&] {
    RETURN_IF_FAILED(check_unsafe_call());
    if (pool == nullptr || properties == nullptr || properties->allocType != cudaMemAllocationTypePinned ||
        properties->location.type != cudaMemLocationTypeDevice || properties->location.id != 0) {
      return cudaErrorInvalidValue;
    }
    *pool = &accounts_of_device().pools.emplace_back();
    return cudaSuccess;
  });
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  return runtime_call([&] {
    if (!is_pool(pool) || pool == &accounts_of_device().pools.front()) return cudaErrorInvalidValue;
    if (accounts_of_device().current_pool == pool)
      accounts_of_device().current_pool = &accounts_of_device().pools.front();
    pool->destroyed = true;
    pool->attributes[cudaMemPoolAttrReleaseThreshold] = 0;
    pool->trim(0);
    return cudaSuccess;
  });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  return runtime_call([&] {
    RETURN_IF_FAILED(check_unsafe_call());
    if (!is_pool(pool) || attribute == cudaMemPoolAttrUsedMemCurrent ||
        attribute == cudaMemPoolAttrReservedMemCurrent) {
      return cudaErrorInvalidValue;
    }
    pool->attributes[attribute] =
        is_switch(attribute) ? *static_cast<unsigned*>(value) : *static_cast<std::uint64_t*>(value);
    return cudaSuccess;
  });
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  return runtime_call([&] {
    if (!is_pool(pool)) return cudaErrorInvalidValue;
    if (is_switch(attribute)) {
      *static_cast<int*>(value) = static_cast<int>(pool->attributes[attribute]);
    } else {
      *static_cast<std::uint64_t*>(value) = pool->attributes[attribute];
    }
    return cudaSuccess;
  });
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, std::size_t keep) {
  return runtime_call([&] {
    if (!is_pool(pool)) return cudaErrorInvalidValue;
    pool->trim(keep);
    return cudaSuccess;
  });
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int device) {
  return runtime_call([&] {
    *pool = &accounts_of_device().pools.front();
    return device == 0 ? cudaSuccess : cudaErrorInvalidDevice;
  });
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int device) {
  return runtime_call([&] {
    *pool = accounts_of_device().current_pool;
    return device == 0 ? cudaSuccess : cudaErrorInvalidDevice;
  });
}

cudaError_t cudaDeviceSetMemPool(int device, cudaMemPool_t pool) {
  return runtime_call([&] {
    if (device != 0) return cudaErrorInvalidDevice;
    if (!is_pool(pool)) return cudaErrorInvalidValue;
    accounts_of_device().current_pool = pool;
    return cudaSuccess;
  });
}
