// The sort's thresholds, with the reason for each value. The `sort` and `sort-workloads` studies measure the choices
// between algorithms, and `sort-tuning` the values that a policy can override. The warp sort's were tuned on an H100,
// and the rest on an H200.
#pragma once

#include <cstddef>
#include <cstdint>

#include <lockstep/common/numbers.cuh>
#include <lockstep/simt/types.cuh>

namespace lockstep::detail {

// What the sample sort's plan is made from. A policy overrides some of these values.
struct radix_tuning {
  // log2 of the largest fan-out. With more buckets, the runs that the next level gathers would be shorter than a
  // sector.
  int max_fan_out_bits = 9;

  // The threads of a level's block. On Hopper, two such blocks share a multiprocessor.
  int tile_threads = 256;

  // Of those threads, the most that hold items. Fewer do if a tile would not fit the device's shared memory.
  int max_holding_threads = 1024;

  // The most items that a block of the finish sorts. Four small blocks on a multiprocessor hide each other's barriers
  // best, so the small size shrinks until four fit, down to min_small_bucket. The large size is used where it saves a
  // level, or saves the first level from using the largest fan-out.
  int small_bucket = 4096, large_bucket = 8192;
  bool always_large = false;

  // The share of a multiprocessor's shared memory that the finish may take. The rest is L1, where a gather needs a line
  // for each load in flight: with all of it taken, the finish is up to 15% slower on short runs.
  int finish_shared_percent = 86;

  // The last level aims for buckets of at most this percentage of a block's capacity. Small buckets cost little, since
  // neighbours are sorted together, and the sample must then be far off for one to overflow.
  int bucket_percent = 38;
};

namespace tuning {

// The shared memory for each of `blocks` blocks on a multiprocessor, less the 1 KiB that the driver reserves for each.
// The default of half a multiprocessor lets a block start beside other kernels.
inline int shared_bytes_for_a_block(const device_info& device, int blocks = 2) {
  return (static_cast<int>(device.shared_bytes_per_block) + 1024) / blocks - 1024;
}

// Oversampling. The last level draws samples_per_block keys for each block's capacity of items, and earlier levels draw
// samples_per_bucket for each bucket.
inline constexpr int samples_per_block = 32, samples_per_bucket = 16, max_samples = 4096;
inline constexpr int min_fan_out_bits = 2;
inline constexpr int splitter_threads = 512;
// The cells of a lookup table. Normally distributed floats need this many for no cell to have over 1.5% of the keys.
inline constexpr int lookup_cells = 4096;
inline constexpr int min_small_bucket = 2560;

// Spreading the finish over more blocks stops helping below this many items for each.
inline constexpr int min_good_bucket = 1024;

// The block sort guesses how many bits tell its keys apart from the closest of about a thousand pairs, out of millions.
// It adds this many. Skewed bits tell fewer keys apart, so they need more.
inline constexpr int spare_sorted_bits = 7, spare_skewed_bits = 20;
// A pass is skewed if one digit has more than one in this many items.
inline constexpr int skewed_one_in = 16;
// The block sort tries one pass fewer next time if its last pass mattered to less than one in this many threads. With
// three passes, the lower number applies: going back to two also brings back the bin sort.
inline constexpr int needing_third_pass_one_in = 4, needing_later_pass_one_in = 12;
// It tries one more if it had to repair more than this share of the ties that it can.
inline constexpr int many_repairs_percent = 75;
// A failed bin sort costs a tenth of a call, and one block's buckets tend to be alike.
inline constexpr int calls_after_crowded_bin = 16;

// Atomics on one counter are serialised. If this many lanes of a warp's first row have the same digit, match.any is
// cheaper. Otherwise a digit that more than one in frequent_one_in of the block's items have is ranked with a ballot.
inline constexpr int most_of_a_row = 24, frequent_one_in = 6;

// The least number of items for each block of the check for sorted input.
inline constexpr int min_presorted_share = 4096;
// Onesweep checks for sorted input only if it would otherwise make at least this many passes.
inline constexpr int min_presorted_passes = 3;
// Reversed input is handled by a copy only if no key occurs more often than this, since each duplicate searches for the
// ends of its run.
inline constexpr std::uint32_t longest_reversed_run = 16;

// A sort whose blocks all have one equal share takes up to twice as long if another kernel holds a multiprocessor that
// it counts on. A short one is bound by latency, and loses little by leaving some of them free.
inline int less_spare(int blocks) { return blocks - blocks / 8; }

// The one-level sample sort's time grows with the count and the keys' width, and Onesweep's with its passes. This is
// the count up to which the first is faster, given the most that it can sort.
inline int max_one_level_items(int fitting, int passes, int radix_key_bytes) {
  const int passes_for_all = 1 + radix_key_bytes / 2;
  return fitting * smaller(larger(passes - 1, 0), passes_for_all) / passes_for_all;
}

// Below this, the fixed costs of one of Onesweep's tiles outweigh the gain from another multiprocessor.
inline constexpr int min_good_tile = 2048;

// Onesweep ranks a digit with a ballot if it has more than one in this many of a warp's items.
inline constexpr int frequent_in_warp_one_in = 8;

// Onesweep saves the digits of a single pass if the smallest tiles would make more waves than this. Fewer keys are
// still in L2 when it reads them again.
inline constexpr int min_waves_to_save_digits = 4;

// L1 has room for few loads in flight, so a warp of a packed pass starts loading this many rows of values at a time.
inline constexpr int packed_rows_in_flight = 12;

// The sample sort takes about as long as three passes of Onesweep, whatever the keys.
inline constexpr int min_sample_sort_bits = 25;

// Below this count, the latency of the sample sort's six kernels makes it slower than Onesweep.
inline std::int64_t min_sample_sort_items(int bits, int item_bytes, const device_info& device) {
  const int for_each_multiprocessor = bits > 64        ? 5'000
                                      : bits > 40      ? 14'000
                                      : bits > 32      ? 20'000
                                      : item_bytes > 4 ? 30'000
                                                       : 60'000;
  return std::int64_t{for_each_multiprocessor} * device.multiprocessors;
}

// A level holds its tile in registers. Wider items than this take Onesweep, which keeps them in shared memory.
inline constexpr int max_item_registers = 12;

// Items for each thread of a level: as many as fit in 128 registers without spills. Items of three registers take
// fewer, which leaves more L1 for the gather.
constexpr int level_rows(int item_registers) {
  constexpr int rows[] = {32, 24, 16, 16, 12, 12, 8, 8, 4, 4, 4, 4};
  return rows[item_registers - 1];
}
inline constexpr int level_resident_threads = 512;

// One warp sorts a segment of up to this many rows of 32 items. The `segmented-sort` study measures sizes on both sides
// of it.
constexpr int warp_sort_rows(std::size_t item_bytes) { return item_bytes <= 16 ? 16 : 8; }
inline constexpr int warp_sort_threads = 128;
// Up to this length, odd-even transposition takes fewer instructions than a bitonic sort of all the warp's items.
inline constexpr std::uint32_t longest_for_transposition = 40;

}  // namespace tuning
}  // namespace lockstep::detail
