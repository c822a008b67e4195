// What the sort's kernels are given, and the layout of their scratch and shared memory.
#pragma once

#include <cstddef>
#include <cstdint>

#include <lockstep/common/numbers.cuh>
#include <lockstep/sort/columns.cuh>
#include <lockstep/sort/digits.cuh>
#include <lockstep/sort/look_back.cuh>
#include <lockstep/sort/ranking.cuh>

namespace lockstep::detail {

// Between which places the passes may move the items.
struct sort_places {
  bool input_is_result = false;  // of either column
  bool input_is_spare = false;
  bool keys_are_wanted = true;  // argsort only borrows room for them
};

template <class Digits, class Keys, class Values>
struct sort_job {
  using digits_type = Digits;
  static constexpr bool has_values = item_bytes_of<Values> != 0;
  static constexpr std::size_t key_bytes = item_bytes_of<Keys>, value_bytes = item_bytes_of<Values>;
  static constexpr int most_passes = Digits::width / digit_bits;

  Digits digits;
  bit_range range;
  Keys keys;
  Values values;
  sort_places places;
};

// In scratch, and zeroed before the sort starts. The two counters are polled apart, so each has a cache line.
template <int Passes>
struct sort_board {
  alignas(128) std::uint64_t tickets_taken;
  alignas(128) std::uint64_t tickets_done;
  alignas(128) std::uint32_t finished[tile_ring::slots];
  std::uint64_t totals[Passes][digit_values];
};

// The start of a block's shared memory. The tile follows: its entries, then one buffer for keys and values in turn.
template <int Threads, int Passes>
struct alignas(16) sort_shared {
  std::uint64_t ticket;
  std::uint64_t warp_totals[digit_values / 32];
  // For each digit: from a place in the ordered tile to one in the column.
  std::int64_t offset[digit_values];
  bool has_one_digit[Passes];
  ranking_storage<Threads> ranking;

  // The entries start one vector in, after the zero that the first of them is compared with.
  __device__ std::uint32_t* entries() { return reinterpret_cast<std::uint32_t*>(this + 1) + 4; }
  __device__ unsigned char* behind_entries(int tile) {
    return reinterpret_cast<unsigned char*>(entries() + (tile + 3) / 4 * 4);
  }

  // All but the bytes for each item, allowing for rounding to vectors.
  static constexpr std::size_t fixed_bytes() { return sizeof(sort_shared) + 3 * 16 + staging_slack; }
};

// How the items are cut up.
struct sort_shape {
  int largest_tile;
  int one_block_items;  // up to this many, one block sorts them in shared memory
  int shared_bytes;

  // Below this a tile's fixed costs outweigh the gain from another multiprocessor.
  [[nodiscard]] __host__ __device__ int smallest_tile() const { return smaller(largest_tile, 2048); }
};

}  // namespace lockstep::detail
