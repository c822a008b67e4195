// A segmented sort's scratch and launches. Segments are binned by length: a warp sorts a short one, one block of the
// sample sort's finish a medium one, and a long one goes through as many of the sample sort's levels as it needs.
#pragma once

#include <cstddef>
#include <cstdint>

#include <lockstep/grid/claim.cuh>
#include <lockstep/grid/clear.cuh>
#include <lockstep/segmented_sort/extent.cuh>
#include <lockstep/segmented_sort/plan.cuh>
#include <lockstep/segmented_sort/short_segments.cuh>
#include <lockstep/sort/sample_sort.cuh>

namespace lockstep::detail {

// The `Work` that a sort passes to short_segments_kernel.
template <class Job, class Input>
struct segment_sort_work {
  using columns = typename Job::columns;
  using item = typename columns::item;
  using radix_key = typename Job::radix_key;

  Job job;
  Input input;
  std::uint32_t capacity, wanted;

  __device__ void start_copy(block::item_loads& loads, const columns& staged, int slot, std::int64_t index,
                             std::int64_t first) {
    input.start_copy(loads, staged, slot, index, first);
  }
  [[nodiscard]] __device__ radix_key key_of(const Job::key& key) const { return job.key_of(key); }
  __device__ void store(const item& given, std::int64_t /*number*/, std::int64_t index, std::uint32_t /*place*/) const {
    job.result.store(index, given, job.keys_are_wanted);
  }
  __device__ void pad_outputs(std::int64_t /*number*/, const segment& /*own*/, bool /*is_short*/) const {}

  // The tables have space for `capacity` items in all. Only overlapping segments can exceed that, and the excess ones
  // are left unsorted.
  __device__ void enqueue_long(std::int64_t /*number*/, const segment& own, bool is_long) const {
    if (!__any_sync(all_lanes, is_long)) return;
    const auto begin = static_cast<std::uint32_t>(own.begin), size = static_cast<std::uint32_t>(own.size());
    const std::uint64_t claimed = warp::claim<std::uint64_t>(job.state->items, is_long ? size : 0);
    const bool is_listed = is_long && claimed + size <= capacity;
    const bool fits_block = is_listed && size <= static_cast<std::uint32_t>(job.shape.bucket);
    const std::uint32_t bucket = warp::claim<std::uint32_t>(job.state->buckets, fits_block ? 1 : 0);
    if (fits_block) {
      job.buckets[bucket] = work_item::in_input(begin, begin, size, 0);
    } else if (is_listed) {
      const int level = job.shape.levels - job.shape.levels_for(size);
      radix_state::level_counts& counts = job.state->at[level];
      const std::uint32_t number = atomicAdd(&counts.segments, 1U);
      const std::uint32_t first_tile = atomicAdd(&counts.tiles, size / job.shape.tile + 1);
      job.origins_at(level)[number] = segment_origin::of_input(begin, size, wanted, first_tile, job.shape);
    }
  }
};

// A call runs its dispatch code twice: first only to add up the scratch, and then to lay it out and launch. Sharing the
// code keeps the size and the layout in agreement.
struct dispatch_pass {
  scratch_layout scratch;
  const device_info& device;
  cudaStream_t stream = nullptr;
  bool launches = false;
  std::int64_t window_items = radix_shape::max_items;  // the most that the sample sort takes at once; tests lower it
};

// Whether the sample sort's 32-bit indices are too narrow for these segments, so that windows.cuh must sort them.
template <class Digits, class Value, class View>
bool needs_windows(const presorted_job<Digits, Value>& /*base*/, const View& view, const dispatch_pass& pass) {
  constexpr int longest_short = 32 * tuning::warp_sort_rows(sizeof(keyed_item<typename Digits::stored, Value>));
  return view.capacity > pass.window_items && longest_in(view) > longest_short && view.count.capacity > 0;
}

// Plans the sample sort of the long segments, and lays out its tables and buffers.
template <class Setup>
status place_levels(typename Setup::job& job, radix_plan& plan, const segment_limits& limits,
                    typename Setup::job::columns alternate, dispatch_pass& pass) {
  plan = make_segmented_plan(item_sizes{Setup::sizes}, limits, pass.device, Setup::tuned, Setup::ranking);
  if (!plan.fits) return tile_is_too_large;
  place_tables(job, plan, pass.scratch);
  if (plan.table_levels > 0) Setup::place_buffers(job, alternate, limits.items, pass.scratch);
  return {};
}

inline namespace LOCKSTEP_DETAIL_BUILD {

// The launch of a grid-stride loop over `items`: a thread for each, up to about one wave.
inline simt::launch_config grid_stride_config(std::int64_t items, const dispatch_pass& pass) {
  constexpr int threads = 256, blocks_for_each_multiprocessor = 8;
  const std::int64_t blocks = smaller<std::int64_t>(
      items / threads + 1, std::int64_t{blocks_for_each_multiprocessor} * pass.device.multiprocessors);
  return {.grid = static_cast<unsigned>(blocks), .block = threads, .stream = pass.stream};
}

// Only the first `wanted` items of each segment's result need be correct. needs_windows() must be false.
template <sort_policy Policy, bool HasDoubleBuffers, class Digits, class Value, class Input, class View>
status sort_narrow_segments(const presorted_job<Digits, Value>& base, const Input& input,
                            item_columns<typename Digits::stored, Value> alternate, const View& view,
                            std::uint32_t wanted, dispatch_pass& pass) {
  using setup = radix_setup<Policy, Digits, Value, HasDoubleBuffers>;
  using work = segment_sort_work<typename setup::job, Input>;
  constexpr int longest_short = warp_segment_sort<work>::slots;
  const segment_limits limits{static_cast<std::uint32_t>(view.capacity), static_cast<std::uint32_t>(longest_in(view)),
                              view.count.capacity, longest_short};
  const bool has_long = longest_in(view) > longest_short && limits.count > 0;

  typename setup::job job{base};
  job.has_segments = true;
  radix_plan plan{};
  if (has_long) LOCKSTEP_DETAIL_TRY(place_levels<setup>(job, plan, limits, alternate, pass));
  if (!pass.launches) return {};

  if (has_long) LOCKSTEP_DETAIL_TRY(launch_clear(job.state, pass.stream));
  LOCKSTEP_DETAIL_TRY(
      launch_short_segments(work{job, input, limits.items, wanted}, view, has_long, pass.device, pass.stream));
  if (!has_long) return {};
  return launch_levels<setup::rows, setup::resident_threads>(job, plan, input, make_count(limits.items), input,
                                                             pass.stream);
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
