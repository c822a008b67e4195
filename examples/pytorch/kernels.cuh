// The calls of lockstep. Each type has a file that instantiates them, so that the types compile side by side.
#pragma once

#include <cmath>
#include <type_traits>

#include <lockstep/reduce.cuh>
#include <lockstep/sort.cuh>
#include <lockstep/transform.cuh>

#include "kernels.hpp"

namespace lockstep_torch {

namespace ls = lockstep;

struct one_nan {
  __device__ float operator()(float x) const { return x == x ? x : NAN; }
};

// Calls sort(keys, options...). To PyTorch all NaNs are equal and above every number, and lockstep orders them by their
// bits, so floats first go to `spare` with every NaN made the same positive one.
template <class T, class Sort>
ls::status in_torch_order(const T* keys, T* spare, std::int64_t n, bool descending, cudaStream_t stream, Sort sort) {
  if constexpr (std::is_floating_point_v<T>) {
    if (const ls::status copied = ls::transform(keys, spare, n, one_nan{}, stream); !copied.ok()) return copied;
    keys = spare;
  }
  const ls::env common{stream, ls::memory(torch_allocator{})};
  return descending ? sort(keys, common, ls::descending) : sort(keys, common);
}

template <class T>
ls::status kernels<T>::sort(const T* input, T* sorted, std::int64_t* indices, std::int64_t n, bool descending,
                            cudaStream_t stream) {
  return in_torch_order(input, sorted, n, descending, stream, [&](const T* keys, const auto&... options) {
    return ls::sort_pairs(keys, sorted, indices, indices, n, options...);
  });
}

template <class T>
ls::status kernels<T>::argsort(const T* input, T* spare, std::int64_t* indices, std::int64_t n, bool descending,
                               cudaStream_t stream) {
  return in_torch_order(input, spare, n, descending, stream, [&](const T* keys, const auto&... options) {
    return ls::argsort(keys, indices, n, options...);
  });
}

template <class T>
ls::status kernels<T>::sum(const T* input, T* total, std::int64_t n, cudaStream_t stream) {
  return ls::sum(input, total, n, stream, ls::memory(torch_allocator{}));
}

}  // namespace lockstep_torch
