// cub::DeviceSegmentedRadixSort, on the segmented sorts.
#pragma once

#include <cstddef>
#include <cstdint>

#include <lockstep/cub/sorter.cuh>
#include <lockstep/cub/types.cuh>

namespace lockstep_cub {
inline namespace LOCKSTEP_DETAIL_BUILD {

// `rest` is an optional bit range, and then an optional environment.
struct DeviceSegmentedRadixSort {
  template <class Key, class Begins, class Ends, class... Rest>
  static cudaError_t SortKeys(const Key* keys, Key* keys_output, std::int64_t n, std::int64_t count, Begins begins,
                              Ends ends, const Rest&... rest) {
    return detail::sort_between_arrays<false>(detail::no_storage{}, lockstep::segments{begins, ends, count, n}, keys,
                                              keys_output)(rest...);
  }

  template <class Key, class Begins, class Ends, class... Rest>
  static cudaError_t SortKeys(void* storage, std::size_t& bytes, const Key* keys, Key* keys_output, std::int64_t n,
                              std::int64_t count, Begins begins, Ends ends, const Rest&... rest) {
    return detail::sort_between_arrays<false>(detail::given_storage{storage, bytes},
                                              lockstep::segments{begins, ends, count, n}, keys, keys_output)(rest...);
  }

  template <class Key, class Begins, class Ends, template <class> class Buffer, class... Rest>
  static cudaError_t SortKeys(Buffer<Key>& keys, std::int64_t n, std::int64_t count, Begins begins, Ends ends,
                              const Rest&... rest) {
    return detail::sort_between_buffers<false>(detail::no_storage{}, lockstep::segments{begins, ends, count, n},
                                               keys)(rest...);
  }

  template <class Key, class Begins, class Ends, template <class> class Buffer, class... Rest>
  static cudaError_t SortKeys(void* storage, std::size_t& bytes, Buffer<Key>& keys, std::int64_t n, std::int64_t count,
                              Begins begins, Ends ends, const Rest&... rest) {
    return detail::sort_between_buffers<false>(detail::given_storage{storage, bytes},
                                               lockstep::segments{begins, ends, count, n}, keys)(rest...);
  }

  template <class Key, class Begins, class Ends, class... Rest>
  static cudaError_t SortKeysDescending(const Key* keys, Key* keys_output, std::int64_t n, std::int64_t count,
                                        Begins begins, Ends ends, const Rest&... rest) {
    return detail::sort_between_arrays<true>(detail::no_storage{}, lockstep::segments{begins, ends, count, n}, keys,
                                             keys_output)(rest...);
  }

  template <class Key, class Begins, class Ends, class... Rest>
  static cudaError_t SortKeysDescending(void* storage, std::size_t& bytes, const Key* keys, Key* keys_output,
                                        std::int64_t n, std::int64_t count, Begins begins, Ends ends,
                                        const Rest&... rest) {
    return detail::sort_between_arrays<true>(detail::given_storage{storage, bytes},
                                             lockstep::segments{begins, ends, count, n}, keys, keys_output)(rest...);
  }

  template <class Key, class Begins, class Ends, template <class> class Buffer, class... Rest>
  static cudaError_t SortKeysDescending(Buffer<Key>& keys, std::int64_t n, std::int64_t count, Begins begins, Ends ends,
                                        const Rest&... rest) {
    return detail::sort_between_buffers<true>(detail::no_storage{}, lockstep::segments{begins, ends, count, n},
                                              keys)(rest...);
  }

  template <class Key, class Begins, class Ends, template <class> class Buffer, class... Rest>
  static cudaError_t SortKeysDescending(void* storage, std::size_t& bytes, Buffer<Key>& keys, std::int64_t n,
                                        std::int64_t count, Begins begins, Ends ends, const Rest&... rest) {
    return detail::sort_between_buffers<true>(detail::given_storage{storage, bytes},
                                              lockstep::segments{begins, ends, count, n}, keys)(rest...);
  }

  template <class Key, class Value, class Begins, class Ends, class... Rest>
  static cudaError_t SortPairs(const Key* keys, Key* keys_output, const Value* values, Value* values_output,
                               std::int64_t n, std::int64_t count, Begins begins, Ends ends, const Rest&... rest) {
    return detail::sort_between_arrays<false>(detail::no_storage{}, lockstep::segments{begins, ends, count, n}, keys,
                                              keys_output, values, values_output)(rest...);
  }

  template <class Key, class Value, class Begins, class Ends, class... Rest>
  static cudaError_t SortPairs(void* storage, std::size_t& bytes, const Key* keys, Key* keys_output,
                               const Value* values, Value* values_output, std::int64_t n, std::int64_t count,
                               Begins begins, Ends ends, const Rest&... rest) {
    return detail::sort_between_arrays<false>(detail::given_storage{storage, bytes},
                                              lockstep::segments{begins, ends, count, n}, keys, keys_output, values,
                                              values_output)(rest...);
  }

  template <class Key, class Value, class Begins, class Ends, template <class> class Buffer, class... Rest>
  static cudaError_t SortPairs(Buffer<Key>& keys, Buffer<Value>& values, std::int64_t n, std::int64_t count,
                               Begins begins, Ends ends, const Rest&... rest) {
    return detail::sort_between_buffers<false>(detail::no_storage{}, lockstep::segments{begins, ends, count, n}, keys,
                                               values)(rest...);
  }

  template <class Key, class Value, class Begins, class Ends, template <class> class Buffer, class... Rest>
  static cudaError_t SortPairs(void* storage, std::size_t& bytes, Buffer<Key>& keys, Buffer<Value>& values,
                               std::int64_t n, std::int64_t count, Begins begins, Ends ends, const Rest&... rest) {
    return detail::sort_between_buffers<false>(detail::given_storage{storage, bytes},
                                               lockstep::segments{begins, ends, count, n}, keys, values)(rest...);
  }

  template <class Key, class Value, class Begins, class Ends, class... Rest>
  static cudaError_t SortPairsDescending(const Key* keys, Key* keys_output, const Value* values, Value* values_output,
                                         std::int64_t n, std::int64_t count, Begins begins, Ends ends,
                                         const Rest&... rest) {
    return detail::sort_between_arrays<true>(detail::no_storage{}, lockstep::segments{begins, ends, count, n}, keys,
                                             keys_output, values, values_output)(rest...);
  }

  template <class Key, class Value, class Begins, class Ends, class... Rest>
  static cudaError_t SortPairsDescending(void* storage, std::size_t& bytes, const Key* keys, Key* keys_output,
                                         const Value* values, Value* values_output, std::int64_t n, std::int64_t count,
                                         Begins begins, Ends ends, const Rest&... rest) {
    return detail::sort_between_arrays<true>(detail::given_storage{storage, bytes},
                                             lockstep::segments{begins, ends, count, n}, keys, keys_output, values,
                                             values_output)(rest...);
  }

  template <class Key, class Value, class Begins, class Ends, template <class> class Buffer, class... Rest>
  static cudaError_t SortPairsDescending(Buffer<Key>& keys, Buffer<Value>& values, std::int64_t n, std::int64_t count,
                                         Begins begins, Ends ends, const Rest&... rest) {
    return detail::sort_between_buffers<true>(detail::no_storage{}, lockstep::segments{begins, ends, count, n}, keys,
                                              values)(rest...);
  }

  template <class Key, class Value, class Begins, class Ends, template <class> class Buffer, class... Rest>
  static cudaError_t SortPairsDescending(void* storage, std::size_t& bytes, Buffer<Key>& keys, Buffer<Value>& values,
                                         std::int64_t n, std::int64_t count, Begins begins, Ends ends,
                                         const Rest&... rest) {
    return detail::sort_between_buffers<true>(detail::given_storage{storage, bytes},
                                              lockstep::segments{begins, ends, count, n}, keys, values)(rest...);
  }
};

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep_cub
