// All that the bindings and the kernels know of each other. So nvcc reads none of PyTorch's headers.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

#include <lockstep/status.cuh>

namespace lockstep_torch {

// PyTorch's caching allocator, as lockstep::memory takes one. bindings.cpp defines it.
struct torch_allocator {
  static void* allocate(cudaStream_t stream, std::size_t bytes, std::size_t alignment);
  static void deallocate(cudaStream_t stream, void* pointer, std::size_t bytes, std::size_t alignment);
};

// A dense tensor as rows along its last dimension.
struct shape {
  std::int64_t rows, length;
};

// For float and std::int64_t.
template <class T>
struct kernels {
  static lockstep::status sort(const T* input, T* sorted, std::int64_t* indices, shape size, bool descending,
                               cudaStream_t stream);
  static lockstep::status argsort(const T* input, std::int64_t* indices, shape size, bool descending,
                                  cudaStream_t stream);
  static lockstep::status topk(const T* input, T* best, std::int64_t* indices, shape size, std::int64_t k, bool largest,
                               cudaStream_t stream);
  static lockstep::status sum(const T* input, T* total, std::int64_t n, cudaStream_t stream);
};

}  // namespace lockstep_torch
