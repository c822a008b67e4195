// Type erasure for stream-ordered allocators, so that the dispatch code is not compiled again for each allocator type.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <type_traits>

namespace lockstep::detail {

// What CUDA's allocators give anyway, and enough for every kernel here.
inline constexpr std::size_t scratch_alignment = 256;

struct resource_ref {
  void* object = nullptr;
  void* (*allocate)(void* object, cudaStream_t stream, std::size_t bytes) = nullptr;
  void (*deallocate)(void* object, cudaStream_t stream, void* pointer, std::size_t bytes) = nullptr;
};

template <class Resource>
concept takes_stream_first = requires(Resource& resource, cudaStream_t stream, void* pointer, std::size_t bytes) {
  resource.allocate(stream, bytes, bytes);
  resource.deallocate(stream, pointer, bytes, bytes);
};

template <class Resource>
concept takes_stream_last = requires(Resource& resource, cudaStream_t stream, void* pointer, std::size_t bytes) {
  resource.allocate_async(bytes, bytes, stream);
  resource.deallocate_async(pointer, bytes, bytes, stream);
};

template <class Resource>
resource_ref refer_to(Resource& resource) {
  static_assert(takes_stream_first<Resource> || takes_stream_last<Resource>,
                "lockstep: memory() needs a cudaMemPool_t, or allocate(stream, bytes, alignment) and "
                "deallocate(stream, pointer, bytes, alignment)");
  return {const_cast<std::remove_const_t<Resource>*>(&resource),
          [](void* object, cudaStream_t stream, std::size_t bytes) -> void* {
            if constexpr (takes_stream_first<Resource>) {
              return static_cast<Resource*>(object)->allocate(stream, bytes, scratch_alignment);
            } else {
              return static_cast<Resource*>(object)->allocate_async(bytes, scratch_alignment, stream);
            }
          },
          [](void* object, cudaStream_t stream, void* pointer, std::size_t bytes) {
            if constexpr (takes_stream_first<Resource>) {
              static_cast<Resource*>(object)->deallocate(stream, pointer, bytes, scratch_alignment);
            } else {
              static_cast<Resource*>(object)->deallocate_async(pointer, bytes, scratch_alignment, stream);
            }
          }};
}

struct memory_kind;

struct pool_option {
  using option_kind = memory_kind;
  cudaMemPool_t pool;
};

template <class Resource>
struct memory_option {
  using option_kind = memory_kind;
  mutable Resource resource;
};

template <class Resource>
struct memory_option<Resource&> {
  using option_kind = memory_kind;
  Resource& resource;
};

}  // namespace lockstep::detail
