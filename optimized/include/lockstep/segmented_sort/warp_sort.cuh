// A warp-wide sort of short segments. It packs as many as fit into its slots in shared memory, and sorts them together.
//
// The items stay in place. A sorting network orders one word for each: its segment's number, the highest bits in which
// the keys differ, and its slot. That nearly always tells the keys apart. If it leaves some out of order, the warp
// sorts again on all key bits, in LSD passes of as many bits as fit the word.
#pragma once

#include <cstddef>
#include <cstdint>

#include <lockstep/block/sorting_networks.cuh>
#include <lockstep/radix/tables.cuh>

namespace lockstep::detail {

// `Work` has the types `columns` and `radix_key`, and:
//   start_copy(loads, staged, slot, index, first index of its segment)
//   key_of(key)
//   store(item, segment number, sorted index, rank in its segment)
template <class Work>
class warp_segment_sort {
  using columns = typename Work::columns;
  using key = decltype(columns::item::key);
  using radix_key = typename Work::radix_key;
  // Fewer rows cost less for each item. More are used only for a segment that needs them.
  static constexpr int few_rows = 8, max_rows = tuning::warp_sort_rows(sizeof(typename columns::item));

 public:
  static constexpr int slots = 32 * max_rows;

  struct storage {
    alignas(16) unsigned char items[columns::shared_bytes(slots)];
    struct alignas(16) packed_segment {
      std::int64_t origin;  // what to add to a slot for its index in the input
      std::uint32_t first_slot;
      int lane;
    } segments[32];
    alignas(16) std::uint16_t order[slots];  // for each rank, the slot of its item
    alignas(16) std::uint8_t segment_of[slots];
  };

  __device__ warp_segment_sort(Work& work, storage& shared)
      : work_(work), shared_(shared), staged_(columns::in_shared(shared.items, slots)), lane_(warp::lane()) {}

  // Called by a whole warp. Lane i has segment `first_number` + i, whose size is at most `slots`.
  __device__ __forceinline__ void operator()(std::int64_t first_number, std::int64_t first, std::uint32_t size) {
    const std::uint32_t end = warp::inclusive_sum(size), all = __shfl_sync(all_lanes, end, 31);
#pragma unroll 1
    for (std::uint32_t done = 0; done < all;) {
      const bool is_left = size > 0 && end > done;
      const std::uint32_t usable_slots =
          warp::reduce_min_word(is_left ? size + (lane_ << 16) : ~0U) % 65536 <= 32 * few_rows ? 32 * few_rows : slots;
      const bool is_in = is_left && end - done <= usable_slots;
      const std::uint32_t first_slot = end - size - done, members = __ballot_sync(all_lanes, is_in);
      const std::uint32_t filled = ~warp::reduce_min_word(is_in ? ~(end - done) : ~0U);
      __syncwarp();
      if (is_in) shared_.segments[__popc(members & ((1U << lane_) - 1))] = {first - first_slot, first_slot, lane_};
      __syncwarp();
      load(filled, is_in ? first_slot : slots);
      const int number_bits = bit_width<std::uint32_t>(__popc(members) - 1);
      if (usable_slots == 32 * few_rows) {
        sort<few_rows>(filled, number_bits, ~warp::reduce_min_word(is_in ? ~size : ~0U));
      } else if constexpr (max_rows > few_rows) {
        sort<max_rows>(filled, number_bits, slots);
      }
      store(filled, first_number);
      done += filled;
    }
  }

 private:
  // A slot belongs to the last segment that starts at or before it. The last row is padded with copies of the last
  // item.
  __device__ __forceinline__ void load(std::uint32_t filled, std::uint32_t first_slot) {
    block::item_loads loads;
    std::uint32_t started = 0;
#pragma unroll 4
    for (std::uint32_t row_start = 0; row_start < filled; row_start += 32) {
      const std::uint32_t starts = warp::reduce_or_word(first_slot - row_start < 32 ? 1U << first_slot % 32 : 0);
      const std::uint32_t number = started + __popc(starts << (31 - lane_)) - 1, slot = row_start + lane_;
      started += __popc(starts);
      const auto found = shared_.segments[number];
      shared_.segment_of[slot] = static_cast<std::uint8_t>(number);
      work_.start_copy(loads, staged_, static_cast<int>(slot), found.origin + smaller(slot, filled - 1),
                       found.origin + found.first_slot);
    }
    loads.wait();
    __syncwarp();
  }

  [[nodiscard]] __device__ radix_key key_in(std::uint32_t slot) const { return work_.key_of(staged_.key(slot)); }

  // A lane's consecutive values, which it loads as vectors.
  template <class T, int Count>
  struct alignas(smaller<std::size_t>(16, sizeof(T) * Count & (0 - sizeof(T) * Count))) in_lane {
    T each[Count];
  };

  // Fills in `order`. Slots past the filled ones come last.
  template <int Rows>
  __device__ __forceinline__ void sort(std::uint32_t filled, int number_bits, std::uint32_t longest) {
    constexpr std::uint32_t places = 32 * Rows;
    constexpr int place_bits = Rows == 8 ? 8 : 9;
    static_assert(places == 1 << place_bits);
    // Lanes past the items read those of the last lane that has some.
    const std::uint32_t group = smaller<std::uint32_t>(lane_, (filled - 1) / Rows);
    const auto given = reinterpret_cast<const in_lane<key, Rows>*>(staged_.keys)[group];
    radix_key keys[Rows], least = ~radix_key{0}, greatest = 0;
#pragma unroll
    for (int row = 0; row < Rows; ++row) {
      keys[row] = work_.key_of(given.each[row]);
      least = smaller(least, keys[row]), greatest = larger(greatest, keys[row]);
    }
    least = warp::reduce_min(least);
    const int key_bits = bit_width<radix_key>(~warp::reduce_min<radix_key>(~greatest) - least);
    const int digit_bits = 32 - place_bits - number_bits, highest = larger(key_bits - digit_bits, 0);

    std::uint32_t word[Rows];
    const auto make_words = [&](int low) {
      const auto numbers = reinterpret_cast<const in_lane<std::uint32_t, Rows / 4>*>(shared_.segment_of)[group];
#pragma unroll
      for (int row = 0; row < Rows; ++row) {
        const std::uint32_t digit = static_cast<std::uint32_t>((keys[row] - least) >> low) & ((1U << digit_bits) - 1);
        const std::uint32_t place = Rows * lane_ + row, number = numbers.each[row / 4] >> row % 4 * 8 & 0xff;
        word[row] = (place < filled ? number << digit_bits | digit : ~0U) << place_bits | place;
      }
    };
    make_words(highest);
#pragma unroll 1
    for (int low = highest, pass = 0;; ++pass) {
      if (Rows == few_rows && longest <= tuning::longest_for_transposition) {
        warp::transposition_sort(word, longest);
      } else {
        warp::bitonic_sort(word);
      }
      const bool may_be_wrong = pass == 0 ? highest > 0 && has_tie(word, places, filled) : low + digit_bits < key_bits;
#pragma unroll
      for (std::uint32_t& each : word) each %= places;
      if (pass > 0) {
#pragma unroll
        for (std::uint32_t& each : word) each = shared_.order[each];
        __syncwarp();
      }
#pragma unroll
      for (int i = 0; i < Rows; i += 8) {
        const auto pair = [&](int k) { return word[i + k] | word[i + k + 1] << 16; };
        *reinterpret_cast<uint4*>(shared_.order + Rows * lane_ + i) = uint4{pair(0), pair(2), pair(4), pair(6)};
      }
      __syncwarp();
      if (!may_be_wrong || (pass == 0 && is_sorted(filled))) return;
      low = pass * digit_bits;
#pragma unroll
      for (int row = 0; row < Rows; ++row) keys[row] = key_in(shared_.order[Rows * group + row]);
      make_words(low);
    }
  }

  // Whether two neighbouring words differ only in their slot bits.
  template <int Rows>
  [[nodiscard]] __device__ __forceinline__ bool has_tie(const std::uint32_t (&word)[Rows], std::uint32_t places,
                                                        std::uint32_t filled) const {
    const std::uint32_t before = __shfl_up_sync(all_lanes, word[Rows - 1], 1);
    const int own = static_cast<int>(filled) - Rows * lane_;
    bool is_tied = lane_ > 0 && own > 0 && (before ^ word[0]) < places;
#pragma unroll
    for (int i = 1; i < Rows; ++i) is_tied |= (i < own) & ((word[i - 1] ^ word[i]) < places);
    return __any_sync(all_lanes, is_tied);
  }

  [[nodiscard]] __device__ bool is_sorted(std::uint32_t filled) const {
    bool has_descent = false;
#pragma unroll 2
    for (std::uint32_t place = lane_ + 1; place < filled; place += 32) {
      has_descent |= (shared_.segment_of[place] == shared_.segment_of[place - 1]) &
                     (key_in(shared_.order[place]) < key_in(shared_.order[place - 1]));
    }
    return !__any_sync(all_lanes, has_descent);
  }

  __device__ __forceinline__ void store(std::uint32_t filled, std::int64_t first_number) {
#pragma unroll 4
    for (std::uint32_t place = lane_; place < filled; place += 32) {
      const auto found = shared_.segments[shared_.segment_of[place]];
      work_.store(staged_.load(shared_.order[place]), first_number + found.lane, found.origin + place,
                  place - found.first_slot);
    }
  }

  Work& work_;
  storage& shared_;
  columns staged_;
  int lane_;
};

}  // namespace lockstep::detail
