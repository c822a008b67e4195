// Every threshold of the sort, with the reason for its value. The `sort` and `sort-workloads` studies measure the
// choices between paths, and `sort-tuning` those that a policy can override. All were set on an H200, but the warp's on
// an H100.
#pragma once

#include <cstddef>
#include <cstdint>

#include <lockstep/common/numbers.cuh>
#include <lockstep/simt/types.cuh>

namespace lockstep::detail {

// What the sample sort's plan is made from. A policy overrides some of these values.
struct radix_tuning {
  // A level splits a segment into at most 2 to this power buckets. With more, the runs that the next level gathers
  // would be shorter than a sector.
  int most_way_bits = 9;

  // The threads of a level's block. Two such blocks share a multiprocessor.
  int tile_threads = 256;

  // Of those threads, the most that hold items. Fewer do if a tile would not fit the device's shared memory.
  int most_holding_threads = 1024;

  // The most items that a block finishes. Four small blocks on a multiprocessor hide each other's barriers best, so the
  // small size shrinks to let them fit, as far as least_small_bucket. The large size is for counts where it saves a
  // level, or spares the first one its widest split.
  int small_bucket = 4096, large_bucket = 8192;
  bool always_large = false;

  // The last level aims at buckets of at most this share of what a block finishes. Neighbours are finished together,
  // so small buckets cost little, and the sample must be far off before one overflows.
  int bucket_percent = 35;
};

namespace tuning {

// By default a block takes at most half of a multiprocessor's shared memory, so that it can start beside other
// kernels. The driver keeps a kilobyte for each block.
inline int shared_bytes_for_a_block(const device_info& device, int blocks = 2) {
  return (static_cast<int>(device.shared_bytes_per_block) + 1024) / blocks - 1024;
}

// Sample sizes. The last level draws so many keys for the items that one block finishes; an earlier level draws so
// many for each bucket.
inline constexpr int samples_per_block = 32, samples_per_bucket = 16, most_samples = 4096;
inline constexpr int least_way_bits = 2;
inline constexpr int splitter_threads = 512;
inline constexpr int least_small_bucket = 2560;

// Below this many items for each block, a finish is no quicker for being spread over more blocks.
inline constexpr int least_good_bucket = 1024;

// A block that looks for sorted input gets at least this many items.
inline constexpr int least_presorted_share = 4096;
// Onesweep looks for it only if it would otherwise make this many passes.
inline constexpr int least_presorted_passes = 3;
// Input in reverse is simply turned round if no key has more copies than this. Each looks for the ends of its run.
inline constexpr std::uint32_t longest_reversed_run = 16;

// The sample sort takes about as long as three passes of Onesweep, whatever the keys.
inline constexpr int least_sample_sort_bits = 25;

// Below this count the sample sort's six kernels spend more time waiting than Onesweep's passes do.
inline std::int64_t least_sample_sort_items(int bits, int item_bytes, const device_info& device) {
  const int for_each_multiprocessor = bits > 64 ? 5'000 : bits > 32 ? 20'000 : item_bytes > 4 ? 30'000 : 60'000;
  return std::int64_t{for_each_multiprocessor} * device.multiprocessors;
}

// A level holds its tile in registers. Wider items than this take Onesweep, which keeps them in shared memory.
inline constexpr int most_item_registers = 12;

// A level's items for each thread: as many as leave it without spills in 128 registers.
constexpr int level_rows(int item_registers) {
  constexpr int rows[] = {24, 24, 20, 16, 12, 12, 8, 8, 4, 4, 4, 4};
  return rows[item_registers - 1];
}
inline constexpr int level_resident_threads = 512;

// A warp sorts segments of up to so many rows of 32 items by itself. The `segmented-sort` study measures both sides.
constexpr int warp_sort_rows(std::size_t item_bytes) { return item_bytes <= 16 ? 16 : 8; }
inline constexpr int warp_sort_threads = 128;
// Up to this length, odd-even transposition takes fewer instructions than a bitonic sort of all the warp's items.
inline constexpr std::uint32_t longest_for_transposition = 40;

}  // namespace tuning
}  // namespace lockstep::detail
