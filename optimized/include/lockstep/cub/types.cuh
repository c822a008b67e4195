// The small types that CUB's signatures name. CUB's own are accepted in their place.
#pragma once

#include <cuda_runtime_api.h>

#include <type_traits>

#include <lockstep/common/iterators.cuh>

namespace lockstep_cub {

// Two arrays of one size. A sort reads Current(), may overwrite both, and leaves Current() naming the result.
template <class T>
struct DoubleBuffer {
  T* d_buffers[2] = {};
  int selector = 0;

  DoubleBuffer() = default;
  __host__ __device__ DoubleBuffer(T* current, T* alternate) : d_buffers{current, alternate} {}

  [[nodiscard]] __host__ __device__ T* Current() const { return d_buffers[selector]; }
  [[nodiscard]] __host__ __device__ T* Alternate() const { return d_buffers[1 - selector]; }
};

// An index and the item there, from the ArgMin and ArgMax that have one output.
template <class KeyType, class ValueType>
struct KeyValuePair {
  using Key = KeyType;
  using Value = ValueType;
  Key key;
  Value value;

  KeyValuePair() = default;
  __host__ __device__ KeyValuePair(const Key& index, const Value& item) : key(index), value(item) {}

  // To CUB's own, for an output iterator that names no value type and passes its results to a function.
  template <template <class, class> class Pair>
    requires std::is_same_v<typename Pair<Key, Value>::Key, Key>
  __host__ __device__ operator Pair<Key, Value>() const {
    return {key, value};
  }

  __host__ __device__ friend bool operator==(const KeyValuePair& a, const KeyValuePair& b) {
    return a.key == b.key && a.value == b.value;
  }
};

// A scan's initial value that is read on the device, in stream order.
template <class T, class Iterator = T*>
struct FutureValue {
  using value_type = T;
  using iterator_type = Iterator;
  Iterator source;

  __host__ __device__ explicit FutureValue(Iterator where) : source(where) {}
  __host__ __device__ operator T() const { return *source; }
};

template <class Iterator>
FutureValue(Iterator) -> FutureValue<lockstep::detail::value_t<Iterator>, Iterator>;

}  // namespace lockstep_cub
