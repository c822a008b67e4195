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
  // Indices are 32 bits wide, with headroom for rounding up to a tile.
  static constexpr std::int64_t max_items = (std::int64_t{1} << 32) - (1 << 20);
  // A row of offsets has an entry for each bucket and one for the end, rounded up to whole sectors.
  static constexpr int row_length = 512 + 16;
  static constexpr int min_bucket = 256;

  int levels;
  int tile;           // the items that a block partitions at once in a level
  int bucket;         // the most items that a block sorts at once in the finish
  int wanted_bucket;  // the bucket size that the last level aims for
  int max_fan_out_bits;
  int max_samples;
  int multiprocessors;
  block::rank_method ranking;

  [[nodiscard]] __host__ __device__ int max_fan_out() const { return 1 << max_fan_out_bits; }

  // The size of a classifier's table, in 16-byte vectors.
  [[nodiscard]] __host__ __device__ int classifier_vectors(int radix_key_bytes) const {
    return larger(max_fan_out() * radix_key_bytes, int{tuning::lookup_cells}) / 16;
  }

  // The next three also run on the device, where a deferred count may need fewer levels than its capacity. This one is
  // log2 of the number of buckets needed in all.
  [[nodiscard]] __host__ __device__ int fan_out_bits_for(std::uint32_t items) const {
    return larger(log2_rounded_up(divide_up<std::uint32_t>(items, wanted_bucket)), tuning::min_fan_out_bits);
  }
  [[nodiscard]] __host__ __device__ int levels_for(std::uint32_t items) const {
    return divide_up(fan_out_bits_for(items), max_fan_out_bits);
  }
  // log2 of the fan-out of every level but the last, whose fan-out depends on each segment's size. The last level gets
  // the larger share of the bits, because its buckets are gathered several at a time.
  [[nodiscard]] __host__ __device__ int early_fan_out_bits_for(std::uint32_t items) const {
    const int bits = fan_out_bits_for(items), levels = levels_for(items);
    return levels == 1 ? 0
                       : larger(larger(bits / levels, tuning::min_fan_out_bits),
                                divide_up(bits - max_fan_out_bits, levels - 1));
  }

  // Neighbouring buckets are grouped up to this size. A small sort uses smaller groups, so that every multiprocessor
  // has work.
  [[nodiscard]] __host__ __device__ std::uint32_t group_size_for(std::uint32_t items) const {
    return smaller<std::uint32_t>(larger<std::uint32_t>(items / multiprocessors, tuning::min_good_bucket), bucket);
  }
};

struct block_size {
  int threads;
  std::size_t shared_bytes;
};

// What the plan needs to know of the types.
struct item_sizes {
  int key, value;       // in bytes
  int radix_key_bytes;  // the size of a radix_key
  int rows;             // items for each thread of sort_tiles_kernel
};

// The kernels' shared memory. Each starts with a fixed part, and its arrays follow in the order given here.
struct shared_layout {
  static constexpr int fixed_for_level = 512, fixed_for_sort = 5632, run_map_bytes = 1040;

  __host__ __device__ static constexpr int column_bytes(int item_bytes, int count) {
    return item_columns<char, char>::column_bytes(item_bytes, count);
  }
  static constexpr int items_bytes(const item_sizes& sizes, int count) {
    return column_bytes(sizes.key, count) + column_bytes(sizes.value, count);
  }

  // sort_tiles_kernel: the classifier's table; words that hold the counters, the run map and the tags in turn; and the
  // items.
  __host__ __device__ static int level_words(const radix_shape& shape, int threads) {
    return larger(shape.tile + run_map_bytes / 4, threads / 32 * shape.max_fan_out());
  }
  static int of_level(const item_sizes& sizes, const radix_shape& shape, int threads) {
    return fixed_for_level + 16 * shape.classifier_vectors(sizes.radix_key_bytes) + 4 * level_words(shape, threads) +
           items_bytes(sizes, shape.tile);
  }

  // finish_buckets_kernel: the block sort's words, and the items.
  static constexpr int of_finish(const item_sizes& sizes, int bucket) {
    const int padded = block::radix_sort_shape::words_for(bucket);
    return fixed_for_sort + 4 * padded + items_bytes(sizes, padded);
  }

  // choose_splitters_kernel: the block sort's words, the sample, and its order.
  static constexpr int of_sample(const item_sizes& sizes, int samples) {
    return fixed_for_sort + 4 * block::radix_sort_shape::words_for(samples) + samples * (sizes.key + 2);
  }
};

struct radix_plan {
  radix_shape shape;
  std::uint32_t segments;  // the most segments in any level
  std::size_t buckets;     // an estimate of the finish's work items, for its grid size
  block_size splitting, level, finish;
  bool fits;  // whether the blocks fit the device's shared memory

  // The lengths of the tables in scratch. They are monotonic in the capacity, so that scratch also serves smaller
  // sorts, and so they may exceed what this sort uses.
  int table_levels;
  std::size_t table_segments, table_tiles, table_buckets;
};

// An upper bound on the finish's work items. Two neighbouring groups together exceed the group size, or they would have
// been merged, except where a warp's 32 buckets end.
inline std::size_t max_work_items(const radix_shape& shape, std::uint32_t items, std::size_t segments) {
  const std::size_t full_buckets = larger<std::size_t>(items / shape.bucket, 2 * shape.multiprocessors) + 1;
  return 3 * full_buckets + segments * divide_up(shape.max_fan_out(), 32);
}

inline radix_plan make_radix_plan(const item_sizes& sizes, std::uint32_t capacity, const device_info& device,
                                  const radix_tuning& tuned, block::rank_method ranking) {
  const int max_bytes = static_cast<int>(device.shared_bytes_per_block);
  // Lowers `value` until it takes no more than `bytes` of shared memory.
  const auto shrink = [&](int value, int least, int bytes, auto bytes_for) {
    constexpr int step = block::radix_sort_shape::rows::per_warp;
    while (value - step >= least && bytes_for(value) > bytes) value -= step;
    return value;
  };
  const auto room_for_finish = [&](int blocks) {
    return (tuning::shared_bytes_for_a_block(device, blocks) + 1024) * tuned.finish_shared_percent / 100 - 1024;
  };
  const auto finish_bytes = [&](int bucket) { return shared_layout::of_finish(sizes, bucket); };
  const auto sample_bytes = [&](int samples) { return shared_layout::of_sample(sizes, samples); };
  const int threads = tuned.tile_threads, tile = smaller(threads, tuned.max_holding_threads) * sizes.rows;
  const auto shape_with = [&](int max_in_bucket) {
    const int bucket = shrink(max_in_bucket, radix_shape::min_bucket, room_for_finish(2), finish_bytes);
    return radix_shape{
        .levels = 0,
        .tile = tile,
        .bucket = bucket,
        .wanted_bucket = bucket * tuned.bucket_percent / 100,
        .max_fan_out_bits = tuned.max_fan_out_bits,
        .max_samples = shrink(tuning::max_samples, 1, tuning::shared_bytes_for_a_block(device), sample_bytes),
        .multiprocessors = device.multiprocessors,
        .ranking = ranking};
  };

  const radix_shape small =
      shape_with(shrink(tuned.small_bucket, tuning::min_small_bucket, room_for_finish(4), finish_bytes));
  const radix_shape large = shape_with(tuned.large_bucket);
  const bool needs_large = tuned.always_large || large.levels_for(capacity) < small.levels_for(capacity) ||
                           small.early_fan_out_bits_for(capacity) == tuned.max_fan_out_bits;
  radix_shape shape = needs_large ? large : small;
  const int levels = shape.levels = shape.levels_for(capacity), early_bits = shape.early_fan_out_bits_for(capacity);

  const int table_levels = small.levels_for(capacity);
  const std::size_t table_segments =
      std::size_t{1} << (table_levels - 1) *
                            larger(divide_up(small.fan_out_bits_for(capacity), table_levels), tuning::min_fan_out_bits);
  const int level_bytes = shared_layout::of_level(sizes, shape, threads);
  const int finish_threads = block::radix_sort_shape::threads_for(shape.bucket);
  return {.shape = shape,
          .segments = std::uint32_t{1} << (levels - 1) * early_bits,
          .buckets = std::size_t{2} * capacity / shape.group_size_for(capacity) + 1,
          .splitting = {tuning::splitter_threads, static_cast<std::size_t>(sample_bytes(shape.max_samples))},
          .level = {threads, static_cast<std::size_t>(level_bytes)},
          .finish = {finish_threads, static_cast<std::size_t>(finish_bytes(shape.bucket))},
          .fits = level_bytes <= max_bytes && finish_bytes(shape.bucket) <= max_bytes &&
                  sample_bytes(shape.max_samples) <= max_bytes,
          .table_levels = table_levels,
          .table_segments = table_segments,
          .table_tiles = capacity / shape.tile + table_segments,
          .table_buckets = max_work_items(small, capacity, table_segments)};
}

}  // namespace lockstep::detail
