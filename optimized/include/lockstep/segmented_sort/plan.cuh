// The plan of a segmented sort. It is the sample sort's plan for the longest segment, with tables for all of them.
#pragma once

#include <cstddef>
#include <cstdint>

#include <lockstep/radix/plan.cuh>

namespace lockstep::detail {

// What the host knows of the segments.
struct segment_limits {
  std::uint32_t items, longest;
  std::int64_t count;
  int longest_for_a_warp;
};

inline int levels_for_segment(const radix_shape& shape, std::uint32_t size) {
  return size <= static_cast<std::uint32_t>(shape.bucket) ? 0 : shape.levels_for(size);
}

// An upper bound on the segments that earlier levels can pass to the last one.
inline std::size_t max_buckets_before_last_level(const radix_shape& shape, std::uint32_t items) {
  std::size_t most = 0;
  for (std::uint64_t size = std::uint64_t(shape.wanted_bucket) << shape.max_fan_out_bits; size < items; size *= 2) {
    const auto least = static_cast<std::uint32_t>(size + 1);
    const int bits = (shape.levels_for(least) - 1) * shape.early_fan_out_bits_for(least);
    most = larger(most, divide_up<std::size_t>(items, least) << bits);
  }
  return most;
}

inline radix_plan make_segmented_plan(const item_sizes& sizes, const segment_limits& limits, const device_info& device,
                                      radix_tuning tuned, block::rank_method ranking) {
  const auto plan_for = [&](std::uint32_t items, const radix_tuning& given) {
    return make_radix_plan(sizes, items, device, given, ranking);
  };
  // A segment that fits a block needs no level and no gather, so the blocks are as large as they can be.
  tuned.finish_shared_percent = 100;
  // A segmented sort has no fallback algorithm, so its tiles shrink until they fit in shared memory.
  tuned.max_holding_threads = tuned.tile_threads;
  while (tuned.max_holding_threads > 32 && !plan_for(1, tuned).fits) tuned.max_holding_threads -= 32;

  const radix_shape small = plan_for(1, tuned).shape;
  tuned.always_large = true;
  const radix_shape large = plan_for(1, tuned).shape;
  // Large finishing blocks are slower for each item, so they are used only if they save a level for a segment of mean
  // length.
  const auto mean = static_cast<std::uint32_t>(smaller<std::int64_t>(limits.items / limits.count, limits.longest));
  tuned.always_large = levels_for_segment(large, mean) < levels_for_segment(small, mean);
  if (!tuned.always_large) tuned.large_bucket = small.bucket;
  radix_plan plan = plan_for(limits.longest, tuned);
  radix_shape& shape = plan.shape;
  shape.levels = levels_for_segment(shape, limits.longest);

  const auto longer_than = [&](int size) { return smaller<std::size_t>(limits.count, limits.items / (size + 1)); };
  const std::size_t not_short = longer_than(limits.longest_for_a_warp), split = longer_than(small.bucket);
  const bool may_split = limits.longest > static_cast<std::uint32_t>(small.bucket);
  plan.table_levels = may_split ? larger(small.levels_for(limits.longest), large.levels_for(limits.longest)) : 0;
  plan.table_segments = may_split ? split + larger(max_buckets_before_last_level(small, limits.items),
                                                   max_buckets_before_last_level(large, limits.items))
                                  : 0;
  plan.table_tiles = may_split ? limits.items / shape.tile + plan.table_segments : 0;
  // A window may cut a short piece from a long segment at each of its two ends.
  plan.table_buckets = not_short + 2 + max_work_items(small, limits.items, plan.table_segments);
  plan.segments = static_cast<std::uint32_t>(shape.levels > 1 ? plan.table_segments : split);
  plan.buckets =
      shape.levels > 0 ? not_short + 2 * std::size_t{limits.items} / shape.group_size_for(limits.items) : not_short;
  return plan;
}

}  // namespace lockstep::detail
