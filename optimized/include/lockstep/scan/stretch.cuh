// One warp's part of a tile, and how its items pass through the warp's buffer in shared memory. The warp moves them to
// and from global memory in whole lines, while each thread works on consecutive ones.
#pragma once

#include <cstdint>
#include <type_traits>

#include <lockstep/common/item_run.cuh>
#include <lockstep/common/staging.cuh>

namespace lockstep::detail {

// A value, or none: operators have no identity, so nothing can stand for "no item yet".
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

// A pointer's items are converted before they pass through shared memory, so that they leave it in vectors.
template <class Output, class Accumulator>
using scan_result_t = std::conditional_t<std::is_pointer_v<Output>, value_t<Output>, Accumulator>;

// It has at least one item. All lanes call its functions together.
template <int Items>
struct scan_stretch {
  std::int64_t first, all_items;
  int size;
  unsigned char* buffer;
  copy_barrier& barrier;

  [[nodiscard]] __device__ int busy_lanes() const { return (size + Items - 1) / Items; }
  [[nodiscard]] __device__ int own_first() const { return warp::lane() * Items; }
  [[nodiscard]] __device__ int own_size() const { return larger(smaller(size - own_first(), Items), 0); }
  [[nodiscard]] __device__ bool owns_last_item() const {
    return first + size == all_items && warp::lane() == busy_lanes() - 1;
  }

  template <class Input>
  __device__ item_run<value_t<Input>, Items> load(const Input& input) const {
    using item = value_t<Input>;
    auto* staged = reinterpret_cast<stored_t<item>*>(buffer);
    bool is_staged = false;
    if constexpr (std::is_pointer_v<Input>) {
      is_staged = reinterpret_cast<std::uintptr_t>(input + first) % 16 == 0;
      if (is_staged) stage(reinterpret_cast<const stored_t<item>*>(input), first, 0, size, staged, barrier);
    }
    if (!is_staged) stage(stored_reader<Input, item>{input}, first, 0, size, staged, barrier);
    item_run<item, Items> run;
    run.load(staged + own_first(), own_size());
    __syncwarp();
    return run;
  }

  template <class T, class Output>
  __device__ void store(const item_run<T, Items>& run, Output& output) const {
    auto* staged = reinterpret_cast<stored_t<T>*>(buffer);
    run.store(staged + own_first(), own_size());
    __syncwarp();
    unstage<T>(staged, size, output, first);
  }

  // Writes `count` items to the output from `place` on. gather(put) calls put(position, item) for this thread's.
  template <class T, class Output, class Gather>
  __device__ void store_some(Output& output, std::int64_t place, int count, Gather gather) const {
    auto* staged = reinterpret_cast<stored_t<T>*>(buffer);
    if constexpr (std::is_same_v<Output, T*>) staged = staged_tile<stored_t<T>>(output, place, buffer);
    gather([&](int position, const T& item) { staged[position] = from_bits<stored_t<T>>(item); });
    __syncwarp();
    unstage<T>(staged, count, output, place);
    __syncwarp();
  }
};

}  // namespace lockstep::detail
