// The kernel between the sample sort's last level and its finish. It groups neighbouring buckets into work items of up
// to the size that one block sorts.
#pragma once

#include <cstddef>
#include <cstdint>

#include <lockstep/grid/claim.cuh>
#include <lockstep/radix/tables.cuh>

namespace lockstep::detail {

inline constexpr int bucket_listing_threads = 128;

// Called by a whole warp, for buckets [first, first + 32) of a segment, one in each lane.
template <class RadixKey>
__device__ void list_buckets(const level_tables<RadixKey>& tables, std::uint32_t number, int first,
                             const radix_shape& shape, radix_state& state, work_item* list) {
  const level_segment<RadixKey> own = tables.segments[number];
  const int lane = warp::lane(), fan_out = own.fan_out();
  if (!own.is_split() || first >= fan_out) return;
  const std::size_t row = std::size_t{number} * radix_shape::row_length;
  const auto start_of = [&](int bucket) { return bucket < fan_out ? tables.starts[row + bucket] : own.size; };
  const std::uint32_t begin = start_of(first + lane), end = start_of(first + lane + 1);
  const bool has_one_key = first + lane < fan_out && tables.has_one_key[row + first + lane];

  // Each lane binary-searches for the last bucket that fits in a group starting at its own. Following those links from
  // lane 0 gives a greedy grouping.
  const std::uint32_t room =
      shape.group_size_for(static_cast<std::uint32_t>(smaller<std::uint64_t>(state.items, UINT32_MAX)));
  int last = lane;
#pragma unroll
  for (int step = 16; step > 0; step /= 2) {
    const std::uint32_t further_end = __shfl_sync(all_lanes, end, smaller(last + step, 31));
    if (last + step < 32 && further_end - begin <= room) last += step;
  }
  bool leads = false;
#pragma unroll 1
  for (int next = 0; next < 32; next = __shfl_sync(all_lanes, last, next) + 1) leads |= next == lane;
  const std::uint32_t size = __shfl_sync(all_lanes, end, last) - begin;

  // An equality bucket is already sorted, so a large one can be split among any number of blocks.
  const std::uint32_t each = has_one_key ? smaller<std::uint32_t>(size, shape.bucket) : size;
  const std::uint32_t parts = leads && size > 0 && own.begin + begin < own.wanted_end ? divide_up(size, each) : 0;
  const std::uint32_t slot = warp::claim(state.buckets, parts);
  const std::uint32_t end_tile = own.first_tile + divide_up<std::uint32_t>(own.size, shape.tile);
  const auto low = static_cast<std::uint16_t>(first + lane),
             high = static_cast<std::uint16_t>(smaller(first + last + 1, fan_out));
#pragma unroll 1
  for (std::uint32_t part = 0; part < parts; ++part) {
    const std::uint32_t skipped = part * each;
    list[slot + part] = work_item{{own.first_tile, end_tile, own.begin, skipped, low, high},
                                  own.begin + begin + skipped,
                                  smaller(size - skipped, each),
                                  number};
  }
}

inline namespace LOCKSTEP_DETAIL_BUILD {

template <class RadixKey>
__global__ void __launch_bounds__(bucket_listing_threads)
    list_buckets_kernel(radix_shape shape, radix_state* state, level_tables<RadixKey> tables, work_item* list) {
  follow_previous_kernel();
  if (state->is_presorted) return;
  const int level = shape.levels - 1;
  const std::uint32_t per_segment = divide_up(shape.max_fan_out(), 32),
                      groups = state->at[level].segments * per_segment;
  constexpr std::uint32_t warps = bucket_listing_threads / 32;
#pragma unroll 1
  for (std::uint32_t group = blockIdx.x * warps + warp::index(); group < groups; group += gridDim.x * warps) {
    list_buckets(tables, group / per_segment, static_cast<int>(group % per_segment * 32), shape, *state, list);
  }
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
