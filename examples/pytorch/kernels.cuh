// The calls of lockstep. Each type has a file that instantiates them, so that the types compile side by side.
#pragma once

#include <lockstep/reduce.cuh>
#include <lockstep/sort.cuh>
#include <lockstep/top_k.cuh>

#include "kernels.hpp"

namespace lockstep_torch {

namespace ls = lockstep;

// To PyTorch all NaNs are equal, and above every number.
inline auto torch_options(bool descending, cudaStream_t stream) {
  return ls::env{stream, ls::memory(torch_allocator{}), descending ? ls::nans_first : ls::nans_last};
}

// Calls sort(n or rows, options...). A single row is sorted as an array, which has more ways to be quick.
template <class Sort>
ls::status sort_rows(shape size, bool descending, cudaStream_t stream, Sort sort) {
  const auto options = torch_options(descending, stream);
  const auto in_order = [&](auto n) { return descending ? sort(n, options, ls::descending) : sort(n, options); };
  return size.rows == 1 ? in_order(size.length) : in_order(ls::rows{size.rows, size.length});
}

template <class T>
ls::status kernels<T>::sort(const T* input, T* sorted, std::int64_t* indices, shape size, bool descending,
                            cudaStream_t stream) {
  return sort_rows(size, descending, stream, [&](const auto&... rest) {
    return ls::sort_pairs(input, sorted, ls::item_indices, indices, rest...);
  });
}

template <class T>
ls::status kernels<T>::argsort(const T* input, std::int64_t* indices, shape size, bool descending,
                               cudaStream_t stream) {
  return sort_rows(size, descending, stream, [&](const auto&... rest) { return ls::argsort(input, indices, rest...); });
}

template <class T>
ls::status kernels<T>::topk(const T* input, T* best, std::int64_t* indices, shape size, std::int64_t k, bool largest,
                            cudaStream_t stream) {
  const ls::rows rows{size.rows, size.length};
  const auto options = torch_options(largest, stream);
  return largest ? ls::top_k(input, best, indices, rows, k, options)
                 : ls::bottom_k(input, best, indices, rows, k, options);
}

template <class T>
ls::status kernels<T>::sum(const T* input, T* total, std::int64_t n, cudaStream_t stream) {
  return ls::sum(input, total, n, stream, ls::memory(torch_allocator{}));
}

}  // namespace lockstep_torch
