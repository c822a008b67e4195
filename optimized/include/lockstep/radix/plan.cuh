// The plan of a sample sort: its levels, tiles, blocks and scratch. One host function makes it from the items' sizes,
// the capacity, the device and the tuning. The scratch query, the launches and the kernels all read it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cuda/std/bit>

#include <lockstep/block/load_store.cuh>
#include <lockstep/block/radix_sort.cuh>
#include <lockstep/radix/tuning.cuh>
#include <lockstep/simt/types.cuh>

namespace lockstep::detail {

__host__ __device__ inline int log2_rounded_up(std::uint32_t value) {
  return cuda::std::bit_width(larger(value, 1U) - 1);
}

// The part of the plan that kernels read.
struct radix_shape {
  // Places are 32 bits wide, with room to round up to a tile.
  static constexpr std::int64_t most_items = (std::int64_t{1} << 32) - (1 << 20);
  // A row of offsets has one for each bucket and one for the end, in whole sectors.
  static constexpr int row_length = 512 + 16;
  static constexpr int least_bucket = 256;

  int levels;
  int tile;           // the items that a level's block orders at once
  int bucket;         // the most that a block finishes at once
  int wanted_bucket;  // what the last level aims at
  int most_way_bits;
  int most_samples;
  int multiprocessors;
  block::rank_method ranking;

  [[nodiscard]] __host__ __device__ int most_ways() const { return 1 << most_way_bits; }

  // These three also run on the device, where a deferred count may need fewer levels than its capacity.
  [[nodiscard]] __host__ __device__ int way_bits_for(std::uint32_t items) const {
    return larger(log2_rounded_up(divide_up<std::uint32_t>(items, wanted_bucket)), tuning::least_way_bits);
  }
  [[nodiscard]] __host__ __device__ int levels_for(std::uint32_t items) const {
    return divide_up(way_bits_for(items), most_way_bits);
  }
  // Of every level but the last, which follows each segment's own size. It gets the larger share, because its buckets
  // are gathered several at a time.
  [[nodiscard]] __host__ __device__ int early_way_bits_for(std::uint32_t items) const {
    const int bits = way_bits_for(items), levels = levels_for(items);
    return levels == 1
               ? 0
               : larger(larger(bits / levels, tuning::least_way_bits), divide_up(bits - most_way_bits, levels - 1));
  }

  // Neighbouring buckets are finished together up to this size. A small sort keeps them apart, to use every
  // multiprocessor.
  [[nodiscard]] __host__ __device__ std::uint32_t packed_bucket_for(std::uint32_t items) const {
    return smaller<std::uint32_t>(larger<std::uint32_t>(items / multiprocessors, tuning::least_good_bucket), bucket);
  }
};

struct block_size {
  int threads;
  std::size_t shared_bytes;
};

// What the plan needs to know of the types.
struct item_sizes {
  int key, value;  // in bytes
  int whole_key;   // as an unsigned number
  int rows;        // items for each of a level's threads
};

// The kernels' shared memory. Each starts with a fixed part, and its arrays follow in the order given here.
struct shared_layout {
  static constexpr int fixed_for_level = 1536, fixed_for_sort = 5632;

  __host__ __device__ static constexpr int column_bytes(int item_bytes, int count) {
    return item_columns<char, char>::column_bytes(item_bytes, count);
  }
  static constexpr int items_bytes(const item_sizes& sizes, int count) {
    return column_bytes(sizes.key, count) + column_bytes(sizes.value, count);
  }

  // A level: the splitters; counters, and later each item's tag; the runs' sources, and later the items.
  __host__ __device__ static constexpr int tag_bytes(int tile, int warps, int ways) {
    return larger(2 * tile, warps * ways * 4);
  }
  static constexpr int of_level(const item_sizes& sizes, int threads, int tile, int ways) {
    return fixed_for_level + ways * sizes.whole_key + tag_bytes(tile, threads / 32, ways) +
           larger(items_bytes(sizes, tile), 4 * tile);
  }

  // The finish: the block sort's words, and the items.
  static constexpr int of_finish(const item_sizes& sizes, int bucket) {
    const int padded = block::radix_sort_shape::words_for(bucket);
    return fixed_for_sort + 4 * padded + items_bytes(sizes, padded);
  }

  // Choosing splitters: the block sort's words, the sample, and its order.
  static constexpr int of_sample(const item_sizes& sizes, int samples) {
    return fixed_for_sort + 4 * block::radix_sort_shape::words_for(samples) + samples * (sizes.key + 2);
  }
};

struct radix_plan {
  radix_shape shape;
  std::uint32_t segments;  // the most that a level splits
  std::size_t buckets;     // about the most that are finished
  block_size splitting, level, finish;
  bool fits;  // the device's shared memory

  // The lengths of the tables in scratch. They never fall as the capacity rises, so they may be more than is used.
  int table_levels;
  std::size_t table_segments, table_tiles, table_buckets;
};

// The length of the finish's list. Any two buckets that are finished apart hold more than a packed one, unless one ends
// a group of 32.
inline std::size_t most_packs(const radix_shape& shape, std::uint32_t items, std::size_t segments) {
  const std::size_t full_buckets = larger<std::size_t>(items / shape.bucket, 2 * shape.multiprocessors) + 1;
  return 3 * full_buckets + segments * divide_up(shape.most_ways(), 32);
}

inline radix_plan make_radix_plan(const item_sizes& sizes, std::uint32_t capacity, const device_info& device,
                                  const radix_tuning& tuned, block::rank_method ranking) {
  const int most_bytes = static_cast<int>(device.shared_bytes_per_block);
  // Lowers a size until so many blocks fit a multiprocessor.
  const auto shrink = [&](int value, int least, int blocks, auto bytes_for) {
    constexpr int step = block::radix_sort_shape::rows::per_warp;
    while (value - step >= least && bytes_for(value) > tuning::shared_bytes_for_a_block(device, blocks)) value -= step;
    return value;
  };
  const auto finish_bytes = [&](int bucket) { return shared_layout::of_finish(sizes, bucket); };
  const auto sample_bytes = [&](int samples) { return shared_layout::of_sample(sizes, samples); };
  const int threads = tuned.tile_threads, tile = smaller(threads, tuned.most_holding_threads) * sizes.rows,
            level_bytes = shared_layout::of_level(sizes, threads, tile, 1 << tuned.most_way_bits);
  const auto shape_with = [&](int most_in_bucket) {
    const int bucket = shrink(most_in_bucket, radix_shape::least_bucket, 2, finish_bytes);
    return radix_shape{.levels = 0,
                       .tile = tile,
                       .bucket = bucket,
                       .wanted_bucket = bucket * tuned.bucket_percent / 100,
                       .most_way_bits = tuned.most_way_bits,
                       .most_samples = shrink(tuning::most_samples, 1, 2, sample_bytes),
                       .multiprocessors = device.multiprocessors,
                       .ranking = ranking};
  };

  const radix_shape small = shape_with(shrink(tuned.small_bucket, tuning::least_small_bucket, 4, finish_bytes));
  const radix_shape large = shape_with(tuned.large_bucket);
  const bool needs_large = tuned.always_large || large.levels_for(capacity) < small.levels_for(capacity) ||
                           small.early_way_bits_for(capacity) == tuned.most_way_bits;
  radix_shape shape = needs_large ? large : small;
  const int levels = shape.levels = shape.levels_for(capacity), early_bits = shape.early_way_bits_for(capacity);

  const int table_levels = small.levels_for(capacity);
  const std::size_t table_segments =
      std::size_t{1} << (table_levels - 1) *
                            larger(divide_up(small.way_bits_for(capacity), table_levels), tuning::least_way_bits);
  const int finish_threads = block::radix_sort_shape::threads_for(shape.bucket);
  return {.shape = shape,
          .segments = std::uint32_t{1} << (levels - 1) * early_bits,
          .buckets = std::size_t{2} * capacity / shape.packed_bucket_for(capacity) + 1,
          .splitting = {tuning::splitter_threads, static_cast<std::size_t>(sample_bytes(shape.most_samples))},
          .level = {threads, static_cast<std::size_t>(level_bytes)},
          .finish = {finish_threads, static_cast<std::size_t>(finish_bytes(shape.bucket))},
          .fits = level_bytes <= most_bytes && finish_bytes(shape.bucket) <= most_bytes &&
                  sample_bytes(shape.most_samples) <= most_bytes,
          .table_levels = table_levels,
          .table_segments = table_segments,
          .table_tiles = capacity / shape.tile + table_segments,
          .table_buckets = most_packs(small, capacity, table_segments)};
}

}  // namespace lockstep::detail
