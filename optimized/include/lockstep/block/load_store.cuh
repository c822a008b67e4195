// Keys and values as two arrays (columns) or as packed pairs, and their copies between global and shared memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <lockstep/block/scan.cuh>
#include <lockstep/common/staging.cuh>
#include <lockstep/simt.cuh>

namespace lockstep::detail {

// Tells the compiler that a pointer is global. It cannot infer that for a pointer chosen at run time, and would use
// slower generic loads and stores.
template <class T>
__device__ __forceinline__ T* in_global(T* pointer) {
#ifdef __CUDA_ARCH__
  return static_cast<T*>(__cvta_global_to_generic(__cvta_generic_to_global(pointer)));
#else
  return pointer;
#endif
}

inline constexpr int line_bytes = 128;

// Advances `shared` to the same offset within a 128-byte line as `global`, which TMA copies need to run at full speed.
template <class T>
__device__ T* aligned_like(T* shared, T* global) {
  const auto gap = (reinterpret_cast<std::uintptr_t>(global) - reinterpret_cast<std::uintptr_t>(shared)) % line_bytes;
  return reinterpret_cast<T*>(reinterpret_cast<unsigned char*>(shared) + static_cast<unsigned>(gap));
}

struct no_value {};

template <class Value>
inline constexpr std::size_t bytes_of = std::is_same_v<Value, no_value> ? 0 : sizeof(Value);

template <class Key, class Value>
struct keyed_item {
  Key key;
  Value value;
};

template <class Key, class Value>
struct item_columns {
  using item = keyed_item<Key, Value>;
  static constexpr bool has_values = bytes_of<Value> != 0;
  Key* keys;
  Value* values;

  // The shared memory for `count` items, allowing each column to start at any offset within a line.
  __host__ __device__ static constexpr int column_bytes(std::size_t item_bytes, int count) {
    return item_bytes == 0 ? 0 : divide_up(static_cast<int>(item_bytes) * count, 16) * 16 + line_bytes;
  }
  __host__ __device__ static constexpr int shared_bytes(int count) {
    return column_bytes(sizeof(Key), count) + column_bytes(bytes_of<Value>, count);
  }

  __device__ static item_columns in_shared(unsigned char* storage, int count) {
    return {reinterpret_cast<Key*>(storage), reinterpret_cast<Value*>(storage + column_bytes(sizeof(Key), count))};
  }

  [[nodiscard]] __device__ item_columns aligned_with(const item_columns& global) const {
    return {aligned_like(keys, global.keys), aligned_like(values, global.values)};
  }

  [[nodiscard]] __device__ item_columns from(std::int64_t first) const {
    return {keys + first, has_values ? values + first : values};
  }

  [[nodiscard]] __device__ item load(std::int64_t index) const {
    if constexpr (has_values) {
      return {keys[index], values[index]};
    } else {
      return {keys[index], {}};
    }
  }

  [[nodiscard]] __device__ Key& key(std::int64_t index) const { return keys[index]; }
  [[nodiscard]] __device__ Value& value(std::int64_t index) const { return values[index]; }

  // The storage of items [first, first + size), viewed as columns.
  [[nodiscard]] __device__ item_columns storage_of(std::int64_t first, std::int64_t /*size*/) const {
    return from(first);
  }

  // argsort passes false for `with_key`, since it has no output for keys.
  __device__ void store(std::int64_t index, const item& given, bool with_key = true) const {
    if (with_key) keys[index] = given.key;
    if constexpr (has_values) values[index] = given.value;
  }

  // Stores items[k] at place + 32k, if that is in [0, size).
  template <int Rows>
  __device__ __forceinline__ void store_rows(int place, int size, const item (&items)[Rows], bool with_keys) const {
    const item_columns own = from(place);
#pragma unroll
    for (int row = 0; row < Rows; ++row) {
      const bool is_inside = static_cast<unsigned>(place + 32 * row) < static_cast<unsigned>(size);
      if (is_inside & with_keys) own.keys[32 * row] = items[row].key;
      if constexpr (has_values) {
        if (is_inside) own.values[32 * row] = items[row].value;
      }
    }
  }
};

// The same interface for 4-byte keys with 4-byte values, packed as 8-byte pairs. An item then moves in one instruction,
// and a run of items ends in one partial sector instead of two.
template <class Key, class Value>
struct packed_items {
  using item = keyed_item<Key, Value>;
  using word = units<std::uint64_t, 1>;
  static_assert(sizeof(item) == sizeof(word));
  word* words;

  __device__ static packed_items in_shared(unsigned char* storage, int /*count*/) {
    return {reinterpret_cast<word*>(storage)};
  }

  [[nodiscard]] __device__ packed_items aligned_with(const packed_items& global) const {
    return {aligned_like(words, global.words)};
  }
  [[nodiscard]] __device__ packed_items from(std::int64_t first) const { return {words + first}; }

  [[nodiscard]] __device__ item load(std::int64_t index) const { return from_bits<item>(words[index]); }
  __device__ void store(std::int64_t index, const item& given) const { words[index] = from_bits<word>(given); }

  [[nodiscard]] __device__ Key& key(std::int64_t index) const { return reinterpret_cast<item*>(words)[index].key; }
  [[nodiscard]] __device__ Value& value(std::int64_t index) const {
    return reinterpret_cast<item*>(words)[index].value;
  }

  [[nodiscard]] __device__ item_columns<Key, Value> storage_of(std::int64_t first, std::int64_t size) const {
    auto* keys = reinterpret_cast<Key*>(words + first);
    return {keys, reinterpret_cast<Value*>(keys + size)};
  }
};

// Reads a pointer or an iterator. One that counts from the start of each segment, as argsort's values do, has
// in_segment().
template <class Column>
__device__ auto read_in_segment(Column& column, std::int64_t index, [[maybe_unused]] std::int64_t first_of_segment) {
  if constexpr (requires { column.in_segment(index, index); }) {
    return column.in_segment(index, first_of_segment);
  } else {
    return column[index];
  }
}

namespace block {

// Asynchronous copies (cp.async) of single items to shared memory. They use no registers, so a thread can have all its
// items in flight at once.
class item_loads {
 public:
  template <class Staged, class Key, class Value>
  __device__ __forceinline__ void start(const Staged& shared, int to, const item_columns<Key, Value>& global,
                                        std::uint32_t from) {
    start(shared.key(to), global.keys[from]);
    if constexpr (bytes_of<Value> != 0) start(shared.value(to), global.values[from]);
  }

  template <class Key, class Value>
  __device__ __forceinline__ void start(const packed_items<Key, Value>& shared, int to,
                                        const packed_items<Key, Value>& global, std::uint32_t from) {
    start(shared.words[to], global.words[from]);
  }

  // From a pointer or an iterator. The latter is read at once.
  template <class Stored, class Column>
  __device__ __forceinline__ void start_reading(Stored& shared, Column& column, std::int64_t index,
                                                std::int64_t first_of_segment = 0) {
    if constexpr (std::is_pointer_v<Column>) {
      start(shared, column[index]);
    } else {
      shared = read_in_segment(column, index, first_of_segment);
    }
  }

  // Afterwards this thread may read the items that it copied.
  __device__ void wait() { copies_.wait(); }

  template <class Unit, int Count>
  __device__ __forceinline__ void start(units<Unit, Count>& shared, const units<Unit, Count>& global) {
    if constexpr (sizeof(Unit) < 4) {
      shared = global;
    } else {
#pragma unroll
      for (int i = 0; i < Count; ++i) copies_.start(&shared.unit[i], &global.unit[i]);
    }
  }

 private:
  word_copies copies_;
};

// Stores a whole tile to global memory, by TMA where there is one. The shared columns must be aligned_with() the global
// ones. The block's last warp calls start(), after fence_shared_for_copies() and a barrier.
class tile_store {
 public:
  template <class Key, class Value>
  __device__ void start(const item_columns<Key, Value>& global, const item_columns<Key, Value>& shared, int size) {
    start(global.keys, shared.keys, size * static_cast<int>(sizeof(Key)));
    if constexpr (bytes_of<Value> != 0) start(global.values, shared.values, size * static_cast<int>(sizeof(Value)));
  }

  template <class Key, class Value>
  __device__ void start(const packed_items<Key, Value>& global, const packed_items<Key, Value>& shared, int size) {
    start(global.words, shared.words, size * static_cast<int>(sizeof(*shared.words)));
  }

  // After this and a barrier, the shared memory may be used again.
  __device__ void wait_until_read() {
    if (starts_copies()) tma_.wait_until_read();
  }

 private:
  // The last thread, which has the least else to do.
  __device__ static bool starts_copies() { return thread() == threads() - 1; }

  __device__ void start(void* global, const void* shared, int bytes) {
    auto* to = static_cast<unsigned char*>(global);
    const auto* from = static_cast<const unsigned char*>(shared);
    const vector_span span(to, bytes);
    auto* to_vectors = reinterpret_cast<uint4*>(to + span.head);
    const auto* from_vectors = reinterpret_cast<const uint4*>(from + span.head);
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900
    if (starts_copies() && span.vectors > 0) tma_.start(to_vectors, from_vectors, span.vectors);
#else
#pragma unroll 4
    for (int i = warp::lane(); i < span.vectors; i += 32) to_vectors[i] = from_vectors[i];
#endif
    if (const int leftover = span.leftover_item(warp::lane()); leftover < bytes) to[leftover] = from[leftover];
  }

  bulk_store tma_;
};

}  // namespace block
}  // namespace lockstep::detail
