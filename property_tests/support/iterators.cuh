// Iterators that are not pointers.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <iterator>

namespace lockstep::testing {

// Reads memory backwards from `end`, by value.
template <class T>
struct backwards {
  using value_type = T;
  using difference_type = std::ptrdiff_t;
  using reference = T;
  using pointer = void;
  using iterator_category = std::random_access_iterator_tag;

  const T* end;

  __host__ __device__ T operator[](std::ptrdiff_t index) const { return end[-1 - index]; }
};

// An output that names no value type, and stores what it is given in a T.
template <class T>
struct untyped_output {
  using value_type = void;

  struct proxy {
    T* target;

    template <class Value>
    __host__ __device__ proxy& operator=(const Value& value) {
      *target = static_cast<T>(value);
      return *this;
    }
  };

  T* target;

  __host__ __device__ proxy operator*() const { return {target}; }
  __host__ __device__ proxy operator[](std::ptrdiff_t index) const { return {target + index}; }
};

}  // namespace lockstep::testing
