// An entry is the 32-bit word that ranking moves for each item of a tile. Each kind of entry has:
//   read(position)               the item
//   digit(item)                  its digit
//   entry_for(item, position)    its entry
//   order_key(entry)             a number that never decreases along a correctly ranked tile
//   least_entry()                an entry whose order_key is 0
#pragma once

#include <cstdint>

#include <lockstep/radix/key_bits.cuh>

namespace lockstep::detail {

using tile_entry = std::uint32_t;

inline constexpr int position_bits = 32 - digit_bits;

__device__ inline unsigned digit_of_entry(tile_entry given) { return given >> position_bits; }
__device__ inline unsigned position_of_entry(tile_entry given) { return given % (1U << position_bits); }

// The entry is an item's digit above its position. The items stay in place, so this works for any key and value. The
// tile is stably sorted exactly when its entries increase.
template <class DigitAt>
struct position_entries {
  DigitAt digit_at;

  [[nodiscard]] __device__ unsigned read(int position) const { return digit_at(position); }
  [[nodiscard]] __device__ unsigned digit(unsigned digit) const { return digit; }
  [[nodiscard]] __device__ tile_entry entry_for(unsigned digit, int position) const {
    return (digit << position_bits) + position;
  }
  [[nodiscard]] __device__ tile_entry order_key(tile_entry given) const { return given; }
  [[nodiscard]] __device__ tile_entry least_entry() const { return 0; }
};

// The entry is the key itself, for keys-only sorts of integers. That saves a gather, and frees the staged tile early.
// Earlier passes have sorted the keys by their lower bits, so this pass is stable if the tile is sorted by all bits up
// to and including its digit.
template <class Digits>
struct key_entries {
  const typename Digits::stored* keys;
  tile_entry flipped;
  int shift;

  [[nodiscard]] __device__ unsigned read(int position) const { return keys[position].unit[0]; }
  [[nodiscard]] __device__ unsigned digit(unsigned key) const {
    return ((key >> shift) ^ (flipped >> shift)) % digit_values;
  }
  [[nodiscard]] __device__ tile_entry entry_for(unsigned key, int /*position*/) const { return key; }
  [[nodiscard]] __device__ tile_entry order_key(tile_entry key) const {
    return (key ^ flipped) & ((tile_entry{digit_values} << shift) - 1);
  }
  [[nodiscard]] __device__ tile_entry least_entry() const { return flipped; }
};

}  // namespace lockstep::detail
