// A warp tile is one warp's part of a tile. Its items pass through the warp's buffer in shared memory, so that global
// loads and stores are coalesced while each thread works on consecutive items.
#pragma once

#include <cstdint>
#include <type_traits>

#include <lockstep/common/staging.cuh>
#include <lockstep/common/thread_items.cuh>

namespace lockstep::detail {

// An optional value. Operators need not have an identity, so no value of T can stand for an empty prefix.
template <class T>
struct maybe {
  words_of<T> words{};
  bool exists = false;

  [[nodiscard]] __device__ T value() const { return words.value(); }
  __device__ void set(const T& given) { words = words_of<T>::from(given), exists = true; }

  template <class Combine>
  __device__ void append(const T& later, Combine& combine) {
    set(exists ? convert<T>(combine(value(), later)) : later);
  }
};

template <class Output, class Accumulator>
concept takes_bytes_for = std::is_pointer_v<Output> && replaced_by<value_t<Output>, Accumulator>;

// The type in which results pass through shared memory. Where possible it is the output's type, so that they can be
// stored in vectors. This is a class because g++ 13 can crash on a concept in an alias.
template <class Output, class Accumulator>
struct scan_result {
  using type = Accumulator;
};
template <class Output, class Accumulator>
  requires takes_bytes_for<Output, Accumulator>
struct scan_result<Output, Accumulator> {
  using type = value_t<Output>;
};

template <class Output, class Accumulator>
using scan_result_t = typename scan_result<Output, Accumulator>::type;

// One bit for each of a thread's items.
using item_flags = std::uint64_t;

template <class Carry>
struct thread_aggregate {
  words_of<Carry> total{};  // if the thread has items
  item_flags flags = 0;
};

// The buffer space for one range's warp tile.
template <int Items, class Item>
inline constexpr int warp_tile_bytes = 32 * Items * sizeof(Item) + staging_slack;

// A warp tile has at least one item. All lanes call its functions together.
template <int Items>
struct scan_warp_tile {
  std::int64_t first, all_items;
  int size;
  unsigned char* buffer;

  [[nodiscard]] __device__ int active_lanes() const { return (size + Items - 1) / Items; }
  [[nodiscard]] __device__ int own_first() const { return warp::lane() * Items; }
  // The number of items from this thread's first to the end of the warp tile. It may be negative or above Items. It is
  // not clamped, because ptxas 13.0 miscompiles `max(min(x, c), 0) == c` for sm_90.
  [[nodiscard]] __device__ int items_left() const { return size - own_first(); }
  [[nodiscard]] __device__ bool owns_last_item() const {
    return first + size == all_items && warp::lane() == active_lanes() - 1;
  }

  // Starts loading the warp tile of `input` into the buffer, at `offset`.
  template <class Input>
  __device__ void fetch(const Input& input, copy_batches& copies, int offset = 0) const {
    using item = value_t<Input>;
    auto* staged = staged_tile<stored_t<item>>(input, first, buffer + offset);
    if constexpr (std::is_pointer_v<Input>) {
      copy_in_vectors(input + first, size, staged, [&](uint4* to, const uint4* from, int vectors) {
        copies.start<divide_up<int>(Items * sizeof(item), 16)>(to, from, vectors);
      });
    } else {
      stored_reader<Input, item> reader{input};
#pragma unroll 8
      for (int i = warp::lane(); i < size; i += 32) staged[i] = reader[first + i];
    }
    // Pad the last thread's items with zeros, so that every thread can load its items in full vectors.
#pragma unroll 1
    for (int i = size + warp::lane(); i < active_lanes() * Items; i += 32) staged[i] = {};
  }

  // This thread's items, once their fetch has completed. Afterwards the warp may overwrite the buffer.
  template <class Input>
  __device__ thread_items<value_t<Input>, Items> read(const Input& input, int offset = 0) const {
    const auto* staged = staged_tile<stored_t<value_t<Input>>>(input, first, buffer + offset);
    thread_items<value_t<Input>, Items> run;
    if (items_left() > 0) run.load(staged + own_first(), is_aligned(staged, offset));
    __syncwarp();
    return run;
  }

  template <class T, class Output>
  __device__ void store(const thread_items<T, Items>& run, Output& output) const {
    write_through_buffer<T>(output, first, size, [&](stored_t<T>* staged) {
      if (items_left() > 0) run.store(staged + own_first(), is_aligned(staged, 0));
    });
  }

  // Writes `count` compacted items to the output, from index `place` on. gather(put) must call put(position, item) for
  // each of this thread's.
  template <class T, class Output, class Gather>
  __device__ void store_some(Output& output, std::int64_t place, int count, Gather gather) const {
    write_through_buffer<T>(output, place, count, [&](stored_t<T>* staged) {
      gather([&](int position, const T& item) { staged[position] = from_bits<stored_t<T>>(item); });
    });
  }

 private:
  [[nodiscard]] __device__ bool is_aligned(const void* staged, int offset) const { return staged == buffer + offset; }

  template <class T, class Output, class Fill>
  __device__ void write_through_buffer(Output& output, std::int64_t place, int count, Fill fill) const {
    auto* staged = reinterpret_cast<stored_t<T>*>(buffer);
    if constexpr (std::is_same_v<Output, T*>) staged = staged_tile<stored_t<T>>(output, place, buffer);
    fill(staged);
    __syncwarp();
    unstage<T>(staged, count, output, place);
    __syncwarp();
  }
};

}  // namespace lockstep::detail
