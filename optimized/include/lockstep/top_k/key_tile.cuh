// A block's tile of keys in registers, and its filter by a threshold.
//
// What passes the filter is a candidate: a key with its position in the low bits. So no two are equal, and ties go to
// the lowest position.
#pragma once

#include <cstdint>

#include <lockstep/block/rows.cuh>
#include <lockstep/top_k/plan.cuh>

namespace lockstep::detail {

template <class RadixKey>
using candidate_for = unsigned_of<2 * sizeof(RadixKey)>;

template <class RadixKey>
__device__ candidate_for<RadixKey> make_candidate(RadixKey key, std::uint32_t position) {
  return candidate_for<RadixKey>{key} << 32 | position;
}

namespace block {

template <class RadixKey>
class key_tile {
  using candidate = candidate_for<RadixKey>;
  static constexpr int block_threads = top_k_shape::threads;
  static constexpr int rows = top_k_shape::key_bytes_per_thread / sizeof(RadixKey);

 public:
  static constexpr int items = rows * block_threads;

  // The tile that starts at position `first`, of `size` keys in all.
  __device__ key_tile(std::uint32_t first, std::uint32_t size) : first_(first), size_(size) {}

  // key_at(position) gives a key.
  template <class KeyAt>
  __device__ __forceinline__ void load(KeyAt key_at) {
    const std::int64_t own = position();
    if (size_ - first_ >= items) {
#pragma unroll
      for (int row = 0; row < rows; ++row) keys_[row] = key_at(own + row * block_threads);
    } else {
      // Past the end a thread loads the last key again, since branches would keep its loads from overlapping.
      const int last = static_cast<int>(size_ - first_) - 1 - thread();
      const auto load_rows = [&](int begin, int end) {
#pragma unroll
        for (int row = begin; row < end; ++row) keys_[row] = key_at(own + smaller(row * block_threads, last));
      };
      load_rows(0, rows / 4);
      if (size_ - first_ > items / 4) load_rows(rows / 4, rows);
#pragma unroll
      for (int row = 0; row < rows; ++row) keys_[row] = row * block_threads <= last ? keys_[row] : ~RadixKey{0};
    }
  }

  // A threshold that this thread's least candidate is within.
  [[nodiscard]] __device__ __forceinline__ candidate bound_on_least() const {
    const RadixKey key = least();
    return position() < size_ ? make_candidate(key, key == keys_[0] ? position() : ~0U) : ~candidate{0};
  }

  // Appends this warp's keys that are within the threshold to a list, and adds their number to `length`. Returns the
  // length after that, or 0 if a quick test shows that there are none.
  __device__ __forceinline__ std::uint32_t append(candidate threshold, candidate* list, std::uint32_t& length,
                                                  std::uint32_t capacity) const {
    // A key that equals the threshold's is a candidate only up to the threshold's position.
    const auto key = static_cast<RadixKey>(threshold >> 32);
    const auto last = static_cast<std::uint32_t>(threshold);
    const bool is_past = last < first_;
    if (!__any_sync(all_lanes, is_past ? least() < key : least() <= key)) return 0;
    std::uint32_t found = rows_within(is_past ? key - 1 : key) & rows_up_to(size_ - 1);
    if (last - first_ < items) found &= rows_up_to(last) | (key > 0 ? rows_within(key - 1) : 0);

    const std::uint32_t inclusive_total = warp::inclusive_sum<std::uint32_t>(__popc(found));
    std::uint32_t slot = warp::lane() == 31 ? atomicAdd(&length, inclusive_total) : 0;
    const std::uint32_t end = __shfl_sync(all_lanes, slot + inclusive_total, 31), of_warp = warp::reduce_or_word(found);
    slot = __shfl_sync(all_lanes, slot, 31) + inclusive_total - __popc(found);
    // Keys that do not fit the list are dropped, from the last row back.
    if (slot >= capacity) found = 0;
    while (found != 0 && slot + __popc(found) > capacity) found ^= 1U << highest_bit(found);
    const std::uint32_t own = opaque(position());
    constexpr int batch = 4;
#pragma unroll
    for (int first_row = 0; first_row < rows; first_row += batch) {
      if ((of_warp >> first_row) % (1 << batch) == 0) continue;
#pragma unroll
      for (int row = first_row; row < first_row + batch; ++row) {
        if ((found >> row & 1) != 0) list[slot++] = make_candidate(keys_[row], own + row * block_threads);
      }
    }
    return end;
  }

 private:
  // Of this thread's first key.
  [[nodiscard]] __device__ std::uint32_t position() const { return first_ + thread(); }

  [[nodiscard]] __device__ __forceinline__ RadixKey least() const {
    RadixKey found = keys_[0];
#pragma unroll
    for (const RadixKey key : keys_) found = smaller(found, key);
    return found;
  }

  // A bit for each row whose key is at most `most`.
  [[nodiscard]] __device__ __forceinline__ std::uint32_t rows_within(RadixKey most) const {
    std::uint32_t found = 0;
#pragma unroll
    for (int row = 0; row < rows; ++row) found |= keys_[row] <= most ? 1U << row : 0;
    return found;
  }

  // A bit for each of this thread's rows whose position is at most `last`.
  [[nodiscard]] __device__ std::uint32_t rows_up_to(std::uint32_t last) const {
    return last < position() ? 0 : ~0U >> (31 - smaller((last - position()) / block_threads, 31U));
  }

  std::uint32_t first_, size_;
  RadixKey keys_[rows]{};
};

}  // namespace block
}  // namespace lockstep::detail
