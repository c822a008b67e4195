// A warp tile is one warp's part of a tile. Its items pass through the warp's buffer in shared memory, so that global
// loads and stores are coalesced while each thread works on consecutive items.
#pragma once

#include <cstdint>
#include <type_traits>

#include <lockstep/block/rows.cuh>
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

// Flags for one unrolled loop to test. As words that are new to the optimiser, they move to predicates seven at a time.
// It would otherwise test all 64 bits for each, or keep each flag from an earlier loop.
class flag_tests {
 public:
  __device__ explicit flag_tests(item_flags flags)
      : words_{block::opaque(static_cast<std::uint32_t>(flags)),
               block::opaque(static_cast<std::uint32_t>(flags >> 32))} {}

  __device__ bool operator[](int i) const { return (words_[i / 32] & 1U << i % 32) != 0; }

 private:
  std::uint32_t words_[2];
};

template <class Carry>
struct thread_aggregate {
  words_of<Carry> total{};  // if the thread has items
  item_flags flags = 0;
};

// The buffer space for one range's warp tile.
template <int Items, class Item>
inline constexpr int warp_tile_bytes = 32 * Items * sizeof(Item) + staging_slack;

// Appends items in shared memory, with two predicated instructions for each.
template <class T>
class staged_cursor {
 public:
  __device__ explicit staged_cursor(stored_t<T>* first) : address_(shared_address(first)) {}

  // make() gives the item.
  template <class Make>
  __device__ void put_if(bool condition, Make make) {
    if (!condition) return;
    *at_shared_address<stored_t<T>>(address_) = from_bits<stored_t<T>>(static_cast<const T&>(make()));
    address_ = block::opaque(address_ + unsigned{sizeof(T)});
  }

 private:
  unsigned address_;
};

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

  // Whether fetch_previous() works. The item goes to the buffer's slack, of which either the part before the warp tile
  // or the part after it is large enough.
  template <class Input, class Item = value_t<Input>>
  static constexpr bool fetches_previous =
      std::is_pointer_v<Input> && sizeof(Item) == alignof(Item) && sizeof(Item) >= 4 && sizeof(Item) <= staging_slack;

  // Starts loading the item before the warp tile, or a copy of it, so that previous() need not wait for memory.
  template <class Input>
  __device__ void fetch_previous(const Input& input, int offset = 0, const void* copy = nullptr) const {
    if constexpr (fetches_previous<Input>) {
      using word = unsigned_of<sizeof(value_t<Input>)>;
      if (warp::lane() > 0 || first == 0) return;
      word_copies{}.start(reinterpret_cast<word*>(place_of_previous(input, offset)),
                          static_cast<const word*>(copy != nullptr ? copy : input + first - 1));
    }
  }

  // For lane 0, in any warp tile but the first.
  template <class Input>
  __device__ value_t<Input> previous(Input& input, int offset = 0) const {
    if constexpr (fetches_previous<Input>) {
      return from_bits<value_t<Input>>(*place_of_previous(input, offset));
    } else {
      return read_item(input, first - 1);
    }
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
    write_through_buffer<T, false>(output, first, size, [&](stored_t<T>* staged) {
      if (items_left() > 0) run.store(staged + own_first(), is_aligned(staged, 0));
    });
  }

  // Writes `count` compacted items to the output, from index `place` on. This thread's start at `own` among those.
  // gather(cursor) must put them in order.
  template <class T, class Output, class Gather>
  __device__ void store_some(Output& output, std::int64_t place, int count, int own, Gather gather) const {
    write_through_buffer<T, true>(output, place, count, [&](stored_t<T>* staged) {
      staged_cursor<T> cursor(staged + own);
      gather(cursor);
    });
  }

 private:
  [[nodiscard]] __device__ bool is_aligned(const void* staged, int offset) const { return staged == buffer + offset; }

  template <class Input>
  __device__ auto* place_of_previous(const Input& input, int offset) const {
    auto* staged = staged_tile<stored_t<value_t<Input>>>(input, first, buffer + offset);
    return is_aligned(staged, offset) ? staged + 32 * Items : staged - 1;
  }

  template <class T, bool IsCompacted, class Output, class Fill>
  __device__ void write_through_buffer(Output& output, std::int64_t place, int count, Fill fill) const {
    auto* staged = reinterpret_cast<stored_t<T>*>(buffer);
    if constexpr (std::is_same_v<Output, T*>) staged = staged_tile<stored_t<T>>(output, place, buffer);
    fill(staged);
    __syncwarp();
    if constexpr (!std::is_same_v<Output, T*> || !replaced_by<T, T>) {
      unstage<T>(staged, count, output, place);
    } else if (IsCompacted && sizeof(T) >= 4 && count < 8 * Items) {
      // For few items, finding the vectors would cost more than they save.
      copy_by_lines<2>(reinterpret_cast<stored_t<T>*>(output + place), staged, count);
    } else {
      unstage_in_vectors<smaller<int>(divide_up<int>(Items * sizeof(T), 16), 8)>(staged, count, output + place);
    }
    __syncwarp();
  }
};

}  // namespace lockstep::detail
