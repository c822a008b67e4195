// Splits the items of a Onesweep pass into tiles. It runs on the device, since the count may be deferred.
#pragma once

#include <cstdint>

#include <lockstep/common/numbers.cuh>

namespace lockstep::detail {

struct tile_range {
  int number, size;
  std::int64_t first;
};

// Large tiles are best: they scatter longer runs, and the partial sector at the end of each run costs a read from DRAM.
//
// A block loads a tile, ranks it and scatters it. If all blocks kept in step, memory would be idle while they rank. So
// in a sort of three waves or more, the first wave's tiles grow from small to full size, which staggers the
// blocks. The last wave's shrink again, so that all end together. A smaller sort has equal tiles in whole waves.
//
// A small sort waits for its code to load, so the branches for large ones are marked as unlikely.
class tiling {
 public:
  // There are at most n / smallest tiles, rounded up.
  __host__ __device__ tiling(std::int64_t n, int smallest, int largest, int blocks, bool staggers = true)
      : items(n), tile(largest), blocks_(blocks) {
    if (const int wave = largest * blocks; n > 2 * wave) [[unlikely]] {
      const int first_size = larger(2 * smallest - largest, smaller(smallest, 128));
      growth_ = staggers ? (largest - first_size) / (blocks * alignment) * alignment : 0;
      const std::int64_t padded = n + growth_ * blocks * (blocks - 1);
      count = static_cast<int>(divide_up<std::int64_t>(padded, tile));
      spare_ = static_cast<int>(std::int64_t{count} * tile - padded) / alignment * alignment;
    } else {
      const int even_share = divide_up(static_cast<int>(n), n > wave ? 2 * blocks : blocks);
      tile = smaller(larger(divide_up(even_share, 128) * 128, smallest), largest);
      count = divide_up(static_cast<int>(n), tile);
    }
  }

  [[nodiscard]] __host__ __device__ tile_range operator[](int number) const {
    std::int64_t first = std::int64_t{number} * tile;
    int size = tile;
    if (growth_ > 0) [[unlikely]] {
      // How many steps of growth this tile lacks in the first wave, and in the last.
      const int rising = larger(blocks_ - 1 - number, 0), falling = larger(number - (count - blocks_), 0);
      const int before = (blocks_ * (blocks_ - 1) - rising * (rising + 1) + falling * (falling - 1)) / 2;
      first -= growth_ * before + (number > blocks_ ? spare_ : 0);
      size -= growth_ * (rising + falling) + (number == blocks_ ? spare_ : 0);
    }
    return {number, static_cast<int>(smaller<std::int64_t>(items - first, size)), first};
  }

  std::int64_t items;
  int tile;  // the size of a full one
  int count;

 private:
  static constexpr int alignment = 16;  // in items, so that TMA can copy whole tiles of bytes

  int blocks_;
  int growth_ = 0;  // from one tile to the next in the first wave
  int spare_ = 0;   // what the second wave's first tile lacks, so that the last tile ends with the items
};

}  // namespace lockstep::detail
