// cub::DeviceSegmentedSort, on the segmented sorts. All of them are stable.
#pragma once

#include <cstddef>
#include <cstdint>

#include <lockstep/cub/sorter.cuh>
#include <lockstep/cub/types.cuh>

namespace lockstep_cub {
inline namespace LOCKSTEP_DETAIL_BUILD {

struct DeviceSegmentedSort {
  template <class Key, class Begins, class Ends, detail::environment Env = detail::empty_env>
  static cudaError_t SortKeys(const Key* keys, Key* keys_output, std::int64_t n, std::int64_t count, Begins begins,
                              Ends ends, const Env& env = {}) {
    return detail::sort_between_arrays<false>(detail::no_storage{}, lockstep::segments{begins, ends, count, n}, keys,
                                              keys_output)
        .run_with(env);
  }

  template <class Key, class Begins, class Ends, detail::environment Env = detail::empty_env>
  static cudaError_t SortKeys(void* storage, std::size_t& bytes, const Key* keys, Key* keys_output, std::int64_t n,
                              std::int64_t count, Begins begins, Ends ends, const Env& env = {}) {
    return SortKeys(keys, keys_output, n, count, begins, ends, detail::two_phase(storage, bytes, env));
  }

  template <class Key, class Begins, class Ends, template <class> class Buffer,
            detail::environment Env = detail::empty_env>
  static cudaError_t SortKeys(Buffer<Key>& keys, std::int64_t n, std::int64_t count, Begins begins, Ends ends,
                              const Env& env = {}) {
    return detail::sort_between_buffers<false>(detail::no_storage{}, lockstep::segments{begins, ends, count, n}, keys)
        .run_with(env);
  }

  template <class Key, class Begins, class Ends, template <class> class Buffer,
            detail::environment Env = detail::empty_env>
  static cudaError_t SortKeys(void* storage, std::size_t& bytes, Buffer<Key>& keys, std::int64_t n, std::int64_t count,
                              Begins begins, Ends ends, const Env& env = {}) {
    return SortKeys(keys, n, count, begins, ends, detail::two_phase(storage, bytes, env));
  }

  template <class Key, class Begins, class Ends, detail::environment Env = detail::empty_env>
  static cudaError_t SortKeysDescending(const Key* keys, Key* keys_output, std::int64_t n, std::int64_t count,
                                        Begins begins, Ends ends, const Env& env = {}) {
    return detail::sort_between_arrays<true>(detail::no_storage{}, lockstep::segments{begins, ends, count, n}, keys,
                                             keys_output)
        .run_with(env);
  }

  template <class Key, class Begins, class Ends, detail::environment Env = detail::empty_env>
  static cudaError_t SortKeysDescending(void* storage, std::size_t& bytes, const Key* keys, Key* keys_output,
                                        std::int64_t n, std::int64_t count, Begins begins, Ends ends,
                                        const Env& env = {}) {
    return SortKeysDescending(keys, keys_output, n, count, begins, ends, detail::two_phase(storage, bytes, env));
  }

  template <class Key, class Begins, class Ends, template <class> class Buffer,
            detail::environment Env = detail::empty_env>
  static cudaError_t SortKeysDescending(Buffer<Key>& keys, std::int64_t n, std::int64_t count, Begins begins, Ends ends,
                                        const Env& env = {}) {
    return detail::sort_between_buffers<true>(detail::no_storage{}, lockstep::segments{begins, ends, count, n}, keys)
        .run_with(env);
  }

  template <class Key, class Begins, class Ends, template <class> class Buffer,
            detail::environment Env = detail::empty_env>
  static cudaError_t SortKeysDescending(void* storage, std::size_t& bytes, Buffer<Key>& keys, std::int64_t n,
                                        std::int64_t count, Begins begins, Ends ends, const Env& env = {}) {
    return SortKeysDescending(keys, n, count, begins, ends, detail::two_phase(storage, bytes, env));
  }

  template <class Key, class Value, class Begins, class Ends, detail::environment Env = detail::empty_env>
  static cudaError_t SortPairs(const Key* keys, Key* keys_output, const Value* values, Value* values_output,
                               std::int64_t n, std::int64_t count, Begins begins, Ends ends, const Env& env = {}) {
    return detail::sort_between_arrays<false>(detail::no_storage{}, lockstep::segments{begins, ends, count, n}, keys,
                                              keys_output, values, values_output)
        .run_with(env);
  }

  template <class Key, class Value, class Begins, class Ends, detail::environment Env = detail::empty_env>
  static cudaError_t SortPairs(void* storage, std::size_t& bytes, const Key* keys, Key* keys_output,
                               const Value* values, Value* values_output, std::int64_t n, std::int64_t count,
                               Begins begins, Ends ends, const Env& env = {}) {
    return SortPairs(keys, keys_output, values, values_output, n, count, begins, ends,
                     detail::two_phase(storage, bytes, env));
  }

  template <class Key, class Value, class Begins, class Ends, template <class> class Buffer,
            detail::environment Env = detail::empty_env>
  static cudaError_t SortPairs(Buffer<Key>& keys, Buffer<Value>& values, std::int64_t n, std::int64_t count,
                               Begins begins, Ends ends, const Env& env = {}) {
    return detail::sort_between_buffers<false>(detail::no_storage{}, lockstep::segments{begins, ends, count, n}, keys,
                                               values)
        .run_with(env);
  }

  template <class Key, class Value, class Begins, class Ends, template <class> class Buffer,
            detail::environment Env = detail::empty_env>
  static cudaError_t SortPairs(void* storage, std::size_t& bytes, Buffer<Key>& keys, Buffer<Value>& values,
                               std::int64_t n, std::int64_t count, Begins begins, Ends ends, const Env& env = {}) {
    return SortPairs(keys, values, n, count, begins, ends, detail::two_phase(storage, bytes, env));
  }

  template <class Key, class Value, class Begins, class Ends, detail::environment Env = detail::empty_env>
  static cudaError_t SortPairsDescending(const Key* keys, Key* keys_output, const Value* values, Value* values_output,
                                         std::int64_t n, std::int64_t count, Begins begins, Ends ends,
                                         const Env& env = {}) {
    return detail::sort_between_arrays<true>(detail::no_storage{}, lockstep::segments{begins, ends, count, n}, keys,
                                             keys_output, values, values_output)
        .run_with(env);
  }

  template <class Key, class Value, class Begins, class Ends, detail::environment Env = detail::empty_env>
  static cudaError_t SortPairsDescending(void* storage, std::size_t& bytes, const Key* keys, Key* keys_output,
                                         const Value* values, Value* values_output, std::int64_t n, std::int64_t count,
                                         Begins begins, Ends ends, const Env& env = {}) {
    return SortPairsDescending(keys, keys_output, values, values_output, n, count, begins, ends,
                               detail::two_phase(storage, bytes, env));
  }

  template <class Key, class Value, class Begins, class Ends, template <class> class Buffer,
            detail::environment Env = detail::empty_env>
  static cudaError_t SortPairsDescending(Buffer<Key>& keys, Buffer<Value>& values, std::int64_t n, std::int64_t count,
                                         Begins begins, Ends ends, const Env& env = {}) {
    return detail::sort_between_buffers<true>(detail::no_storage{}, lockstep::segments{begins, ends, count, n}, keys,
                                              values)
        .run_with(env);
  }

  template <class Key, class Value, class Begins, class Ends, template <class> class Buffer,
            detail::environment Env = detail::empty_env>
  static cudaError_t SortPairsDescending(void* storage, std::size_t& bytes, Buffer<Key>& keys, Buffer<Value>& values,
                                         std::int64_t n, std::int64_t count, Begins begins, Ends ends,
                                         const Env& env = {}) {
    return SortPairsDescending(keys, values, n, count, begins, ends, detail::two_phase(storage, bytes, env));
  }

  // Each Stable form repeats its signature, so that a call may pass NULL, {} or explicit template arguments, as in CUB.
  template <class Key, class Begins, class Ends, detail::environment Env = detail::empty_env>
  static cudaError_t StableSortKeys(const Key* keys, Key* keys_output, std::int64_t n, std::int64_t count,
                                    Begins begins, Ends ends, const Env& env = {}) {
    return SortKeys(keys, keys_output, n, count, begins, ends, env);
  }

  template <class Key, class Begins, class Ends, detail::environment Env = detail::empty_env>
  static cudaError_t StableSortKeys(void* storage, std::size_t& bytes, const Key* keys, Key* keys_output,
                                    std::int64_t n, std::int64_t count, Begins begins, Ends ends, const Env& env = {}) {
    return SortKeys(storage, bytes, keys, keys_output, n, count, begins, ends, env);
  }

  template <class Key, class Begins, class Ends, template <class> class Buffer,
            detail::environment Env = detail::empty_env>
  static cudaError_t StableSortKeys(Buffer<Key>& keys, std::int64_t n, std::int64_t count, Begins begins, Ends ends,
                                    const Env& env = {}) {
    return SortKeys(keys, n, count, begins, ends, env);
  }

  template <class Key, class Begins, class Ends, template <class> class Buffer,
            detail::environment Env = detail::empty_env>
  static cudaError_t StableSortKeys(void* storage, std::size_t& bytes, Buffer<Key>& keys, std::int64_t n,
                                    std::int64_t count, Begins begins, Ends ends, const Env& env = {}) {
    return SortKeys(storage, bytes, keys, n, count, begins, ends, env);
  }

  template <class Key, class Begins, class Ends, detail::environment Env = detail::empty_env>
  static cudaError_t StableSortKeysDescending(const Key* keys, Key* keys_output, std::int64_t n, std::int64_t count,
                                              Begins begins, Ends ends, const Env& env = {}) {
    return SortKeysDescending(keys, keys_output, n, count, begins, ends, env);
  }

  template <class Key, class Begins, class Ends, detail::environment Env = detail::empty_env>
  static cudaError_t StableSortKeysDescending(void* storage, std::size_t& bytes, const Key* keys, Key* keys_output,
                                              std::int64_t n, std::int64_t count, Begins begins, Ends ends,
                                              const Env& env = {}) {
    return SortKeysDescending(storage, bytes, keys, keys_output, n, count, begins, ends, env);
  }

  template <class Key, class Begins, class Ends, template <class> class Buffer,
            detail::environment Env = detail::empty_env>
  static cudaError_t StableSortKeysDescending(Buffer<Key>& keys, std::int64_t n, std::int64_t count, Begins begins,
                                              Ends ends, const Env& env = {}) {
    return SortKeysDescending(keys, n, count, begins, ends, env);
  }

  template <class Key, class Begins, class Ends, template <class> class Buffer,
            detail::environment Env = detail::empty_env>
  static cudaError_t StableSortKeysDescending(void* storage, std::size_t& bytes, Buffer<Key>& keys, std::int64_t n,
                                              std::int64_t count, Begins begins, Ends ends, const Env& env = {}) {
    return SortKeysDescending(storage, bytes, keys, n, count, begins, ends, env);
  }

  template <class Key, class Value, class Begins, class Ends, detail::environment Env = detail::empty_env>
  static cudaError_t StableSortPairs(const Key* keys, Key* keys_output, const Value* values, Value* values_output,
                                     std::int64_t n, std::int64_t count, Begins begins, Ends ends,
                                     const Env& env = {}) {
    return SortPairs(keys, keys_output, values, values_output, n, count, begins, ends, env);
  }

  template <class Key, class Value, class Begins, class Ends, detail::environment Env = detail::empty_env>
  static cudaError_t StableSortPairs(void* storage, std::size_t& bytes, const Key* keys, Key* keys_output,
                                     const Value* values, Value* values_output, std::int64_t n, std::int64_t count,
                                     Begins begins, Ends ends, const Env& env = {}) {
    return SortPairs(storage, bytes, keys, keys_output, values, values_output, n, count, begins, ends, env);
  }

  template <class Key, class Value, class Begins, class Ends, template <class> class Buffer,
            detail::environment Env = detail::empty_env>
  static cudaError_t StableSortPairs(Buffer<Key>& keys, Buffer<Value>& values, std::int64_t n, std::int64_t count,
                                     Begins begins, Ends ends, const Env& env = {}) {
    return SortPairs(keys, values, n, count, begins, ends, env);
  }

  template <class Key, class Value, class Begins, class Ends, template <class> class Buffer,
            detail::environment Env = detail::empty_env>
  static cudaError_t StableSortPairs(void* storage, std::size_t& bytes, Buffer<Key>& keys, Buffer<Value>& values,
                                     std::int64_t n, std::int64_t count, Begins begins, Ends ends,
                                     const Env& env = {}) {
    return SortPairs(storage, bytes, keys, values, n, count, begins, ends, env);
  }

  template <class Key, class Value, class Begins, class Ends, detail::environment Env = detail::empty_env>
  static cudaError_t StableSortPairsDescending(const Key* keys, Key* keys_output, const Value* values,
                                               Value* values_output, std::int64_t n, std::int64_t count, Begins begins,
                                               Ends ends, const Env& env = {}) {
    return SortPairsDescending(keys, keys_output, values, values_output, n, count, begins, ends, env);
  }

  template <class Key, class Value, class Begins, class Ends, detail::environment Env = detail::empty_env>
  static cudaError_t StableSortPairsDescending(void* storage, std::size_t& bytes, const Key* keys, Key* keys_output,
                                               const Value* values, Value* values_output, std::int64_t n,
                                               std::int64_t count, Begins begins, Ends ends, const Env& env = {}) {
    return SortPairsDescending(storage, bytes, keys, keys_output, values, values_output, n, count, begins, ends, env);
  }

  template <class Key, class Value, class Begins, class Ends, template <class> class Buffer,
            detail::environment Env = detail::empty_env>
  static cudaError_t StableSortPairsDescending(Buffer<Key>& keys, Buffer<Value>& values, std::int64_t n,
                                               std::int64_t count, Begins begins, Ends ends, const Env& env = {}) {
    return SortPairsDescending(keys, values, n, count, begins, ends, env);
  }

  template <class Key, class Value, class Begins, class Ends, template <class> class Buffer,
            detail::environment Env = detail::empty_env>
  static cudaError_t StableSortPairsDescending(void* storage, std::size_t& bytes, Buffer<Key>& keys,
                                               Buffer<Value>& values, std::int64_t n, std::int64_t count, Begins begins,
                                               Ends ends, const Env& env = {}) {
    return SortPairsDescending(storage, bytes, keys, values, n, count, begins, ends, env);
  }
};

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep_cub
