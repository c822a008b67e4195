// Load balancing for segmented reductions: each warp gets an equal share of the work, whatever the segments' lengths.
//
// A segment's work is its items plus a fixed cost, so that empty segments count too. The work of all segments, end to
// end, is cut into equal shares, as in merge path. Merge path would binary-search the offsets, but these may come in
// any order. So a warp finds the start of its share in a two-level tree of sums: the work of each group of segments,
// and of each run of groups. work_tree_kernel builds the tree.
//
// With few segments, that search takes as long as a block needs for a whole segment. So they are reduced directly
// (direct.cuh), and only the very long ones are balanced. Each block then sums the groups itself, without the tree.
#pragma once

#include <cstdint>

#include <lockstep/call/counters.cuh>
#include <lockstep/call/scratch.cuh>
#include <lockstep/call/segments.cuh>
#include <lockstep/common/block.cuh>

namespace lockstep::detail {

// The entries that a thread loads at once, and those that a warp does. The second is the tree's fan-out.
inline constexpr int work_loads = 8, work_fan_out = 32 * work_loads;

// How work is measured and split. Whatever groups the items depends only on the types, the policy and the device, so
// floating-point results repeat from run to run.
struct balance_parameters {
  int segment_cost, min_share, blocks;
  // If there are at most `few_segments`, those of up to `direct_items` items are reduced directly, by up to
  // `direct_blocks` blocks.
  int few_segments, direct_items, direct_blocks;

  // Segments up to this size were reduced directly, so the balancing treats them as empty. It is -1 if none were.
  [[nodiscard]] __host__ __device__ int max_direct_size(std::int64_t count) const {
    return count <= few_segments ? direct_items : -1;
  }

  [[nodiscard]] __device__ std::int64_t share_of(std::int64_t work, int warps) const {
    return larger<std::int64_t>(divide_up<std::int64_t>(work, warps), min_share);
  }
};

struct work_tree_shape {
  std::int64_t group_segments = work_fan_out;
  int groups, run_groups, runs;

  __device__ explicit work_tree_shape(std::int64_t count) {
    std::int64_t all_groups = divide_up<std::int64_t>(count, work_fan_out);
    for (; all_groups > std::int64_t{work_fan_out} * work_fan_out; all_groups = (all_groups + 1) / 2)
      group_segments *= 2;
    groups = static_cast<int>(all_groups);
    run_groups = larger(divide_up(groups, work_fan_out), 1);
    runs = divide_up(groups, run_groups);
  }

  // An upper bound on `groups` for every count up to `capacity`. `groups` itself is not monotonic in the count.
  static int max_groups_for(std::int64_t capacity) {
    return static_cast<int>(smaller<std::int64_t>(divide_up<std::int64_t>(capacity, work_fan_out),
                                                  std::int64_t{work_fan_out} * work_fan_out));
  }
};

// In scratch. The tables are null if the host knows that there are few segments. work_tree_kernel fills them, and
// clears the counters.
struct work_tree {
  launch_counters* counters = nullptr;
  std::int64_t* of_runs = nullptr;
  std::int64_t* of_groups = nullptr;
};

// The work of each group, in shared memory. With few segments it replaces the tree.
using group_table = std::int64_t[work_fan_out];

// A point in the work: an entry of a list, and how much of that entry's work lies before the point.
struct work_position {
  std::int64_t index = 0, skipped = 0;
};

struct work_share {
  work_position start;
  std::int64_t size = 0;  // the same for all warps that share a segment
  std::int64_t left = 0;  // from `start` on. It is 0 or less if this warp has nothing to do
};

// The two kinds of list that a warp searches: a level of the tree, and the segments themselves. A zeroed result of
// load() stands for a missing entry.
struct table_work {
  const std::int64_t* table;
  static constexpr int fixed_cost = 0;

  [[nodiscard]] __device__ std::int64_t load(std::int64_t index) const { return table[index]; }
  __device__ static std::int64_t size_of(std::int64_t loaded) { return loaded; }
};

template <class Segments>
struct segment_work {
  Segments& segments;
  int fixed_cost, max_direct_size;

  [[nodiscard]] __device__ auto load(std::int64_t index) const { return segments.load(index); }
  [[nodiscard]] __device__ std::int64_t size_of(const typename Segments::offsets& loaded) const {
    const std::int64_t size = segments.size_of(loaded);
    return size > max_direct_size ? size : 0;
  }
};

namespace warp {

// A 64-bit warp sum as three 21-bit redux.sync, which is faster than five rounds of two shuffles.
__device__ inline std::int64_t sum_of_work(std::int64_t work) {
  constexpr int bits = 21;
  const auto part = [&](int k) { return std::int64_t{sum(static_cast<unsigned>(work >> k * bits) % (1U << bits))}; };
  return part(0) + (part(1) << bits) + (part(2) << 2 * bits);
}

// Loads the work of up to `count` entries, striped across the warp. All loads are in flight at once.
template <class List>
__device__ void load_work(const List& list, std::int64_t first, int count, std::int64_t (&work)[work_loads]) {
  decltype(list.load(0)) loaded[work_loads]{};
#pragma unroll
  for (int row = 0; row < work_loads; ++row) {
    if (32 * row + lane() < count) loaded[row] = list.load(first + lane() + 32 * row);
  }
#pragma unroll
  for (int row = 0; row < work_loads; ++row) work[row] = list.size_of(loaded[row]);
}

// The work of `count` entries from `first` on.
template <class List>
__device__ std::int64_t add_up_work(const List& list, std::int64_t first, int count) {
  std::int64_t own = 0;
#pragma unroll 1
  for (int done = 0; done < count; done += work_fan_out) {
    std::int64_t work[work_loads];
    load_work(list, first + done, count - done, work);
#pragma unroll
    for (const std::int64_t each : work) own += each;
  }
  return sum_of_work(own) + std::int64_t{count} * list.fixed_cost;
}

// Advances `place` to the entry that contains it, searching `count` entries from `place.index` on. Their total work
// must exceed `place.skipped`.
template <class List>
__device__ work_position find_work(const List& list, work_position place, int count) {
  std::int64_t work[work_loads]{};
  // Shifting the rows down avoids unrolling the loop. The shorter code makes a call with a cold instruction cache
  // measurably faster.
#pragma unroll 1
  for (int row = 0; count > 0; ++row, count -= 32) {
    if (row % work_loads == 0) load_work(list, place.index, count, work);
    const std::int64_t of_row = sum_of_work(work[0]) + 32 * list.fixed_cost;
    if (place.skipped < of_row) break;
    place = {place.index + 32, place.skipped - of_row};
#pragma unroll
    for (int i = 1; i < work_loads; ++i) work[i - 1] = work[i];
  }
  const std::int64_t before_own = inclusive_sum(work[0]) - work[0] + lane() * list.fixed_cost;
  const auto holder = static_cast<int>(highest_bit(__ballot_sync(all_lanes, before_own <= place.skipped)));
  return {place.index + holder, place.skipped - __shfl_sync(all_lanes, before_own, holder)};
}

}  // namespace warp

// The number of entries in the group or run that starts at `first`: `most`, or fewer at the end of the list.
__device__ inline int entries_from(std::int64_t first, std::int64_t most, std::int64_t count) {
  return static_cast<int>(smaller(count - first, most));
}

template <class Segments>
__device__ std::int64_t work_of_group(const segment_work<Segments>& list, std::int64_t count,
                                      const work_tree_shape& shape, int group) {
  const std::int64_t first = group * shape.group_segments;
  return warp::add_up_work(list, first, entries_from(first, shape.group_segments, count));
}

// With many rows, each block takes whole ones, so no partial totals cross blocks.
template <class Segments>
__host__ __device__ bool blocks_take_whole_rows(std::int64_t count, const balance_parameters& balance) {
  return are_rows<Segments> && count > balance.few_segments;
}

// Whether any segment is left after the direct reduction. Called by the whole block, and may contain a barrier.
template <class Segments>
__device__ bool has_work_to_share(Segments& segments, std::int64_t count, const balance_parameters& balance,
                                  [[maybe_unused]] group_table& table) {
  if (count > balance.few_segments) return true;
  if constexpr (are_rows<Segments>) {
    return count > 0 && segments.length > balance.direct_items;
  } else {
    const work_tree_shape shape(count);
    bool has_long = false;
    for (int group = warp::index(); group < shape.groups; group += static_cast<int>(blockDim.x / 32)) {
      const std::int64_t work =
          work_of_group<Segments>({segments, balance.segment_cost, balance.direct_items}, count, shape, group);
      if (warp::lane() == 0) table[group] = work;
      has_long =
          has_long || work > std::int64_t{entries_from(group * shape.group_segments, shape.group_segments, count)} *
                                 balance.segment_cost;
    }
    return block::any(has_long);
  }
}

template <int Warps, class Count>
__device__ work_share share_of_warp(row_segments<Count>& rows, std::int64_t count, const balance_parameters& balance,
                                    int own, const work_tree& /*tree*/, const group_table& /*table*/) {
  const std::int64_t of_row = rows.length + balance.segment_cost;
  std::int64_t first_row = 0, work = count * of_row;
  int warps = balance.blocks * Warps;
  if (blocks_take_whole_rows<row_segments<Count>>(count, balance)) {
    const std::int64_t block_rows = divide_up<std::int64_t>(count, balance.blocks);
    first_row = blockIdx.x * block_rows, work = smaller(count - first_row, block_rows) * of_row, warps = Warps;
  } else {
    own += static_cast<int>(blockIdx.x) * Warps;
  }
  const std::int64_t size = balance.share_of(work, warps), start = own * size, row = start / of_row;
  if (start >= work) return {};
  return {{first_row + row, start - row * of_row}, size, smaller(work - start, size)};
}

template <int Warps, class Segments>
__device__ work_share share_of_warp(Segments& segments, std::int64_t count, const balance_parameters& balance, int own,
                                    const work_tree& tree, const group_table& in_block) {
  const work_tree_shape shape(count);
  table_work table{count <= balance.few_segments ? in_block : tree.of_runs};
  const std::int64_t work = warp::add_up_work(table, 0, shape.runs),
                     size = balance.share_of(work, balance.blocks * Warps);
  work_position place{0, (blockIdx.x * Warps + own) * size};
  if (place.skipped >= work) return {};

  // Descend the tree. If each run is a single group, the first search has already found the group.
#pragma unroll 1
  for (int entries = shape.runs, run_groups = shape.run_groups;; table = {tree.of_groups}, run_groups = 1) {
    place = warp::find_work(table, place, entries);
    if (run_groups == 1) break;
    place.index *= run_groups, entries = entries_from(place.index, run_groups, shape.groups);
  }
  place.index *= shape.group_segments;
  const segment_work<Segments> list{segments, balance.segment_cost, balance.max_direct_size(count)};
  return {warp::find_work(list, place, entries_from(place.index, shape.group_segments, count)), size, size};
}

// The share of the block's warp number `own`. Call has_work_to_share() first, which fills `in_block`.
template <int Warps, class Segments>
__device__ work_share find_share(Segments& segments, std::int64_t count, const balance_parameters& balance, int own,
                                 const work_tree& tree, const group_table& in_block) {
  work_share share = share_of_warp<Warps>(segments, count, balance, own, tree, in_block);
  if (share.start.skipped == 0) return share;
  // A share that starts within a segment's fixed cost has none of its items, so it moves on to the next segment.
  std::int64_t size = segments[share.start.index].size();
  if (size <= balance.max_direct_size(count)) size = 0;
  if (share.start.skipped >= size) {
    share.left -= size + balance.segment_cost - share.start.skipped;
    share.start = {share.start.index + 1, 0};
  }
  return share;
}

inline constexpr int work_tree_warps = 16;

inline namespace LOCKSTEP_DETAIL_BUILD {

// Builds the tree. Each block sums one run of groups, and its warps take the groups in turn.
template <class Segments>
__global__ void __launch_bounds__(32 * work_tree_warps, 2)
    work_tree_kernel(Segments segments, int segment_cost, work_tree tree) {
  simt::let_next_kernel_start();
  auto& of_warps = simt::shared<std::int64_t[work_tree_warps]>();
  const std::int64_t count = segments.count.read();
  const work_tree_shape shape(count);
  const auto run = static_cast<int>(blockIdx.x), warps = static_cast<int>(blockDim.x / 32);
  if (run == 0 && threadIdx.x == 0) *tree.counters = {};
  if (run >= shape.runs) return;

  std::int64_t of_warp = 0;
  const int end = smaller((run + 1) * shape.run_groups, shape.groups);
  for (int group = run * shape.run_groups + warp::index(); group < end; group += warps) {
    const std::int64_t work = work_of_group<Segments>({segments, segment_cost, -1}, count, shape, group);
    if (warp::lane() == 0) tree.of_groups[group] = work;
    of_warp += work;
  }
  if (warp::lane() == 0) of_warps[warp::index()] = of_warp;
  __syncthreads();
  if (warp::index() > 0) return;
  const std::int64_t of_run = warp::sum_of_work(warp::lane() < warps ? of_warps[warp::lane()] : 0);
  if (warp::lane() == 0) tree.of_runs[run] = of_run;
}

template <class Segments>
status launch_work_tree(const Segments& segments, int segment_cost, const work_tree& tree, cudaStream_t stream) {
  const int groups = work_tree_shape::max_groups_for(segments.count.capacity);
  return simt::launch(work_tree_kernel<Segments>,
                      {.grid = static_cast<unsigned>(smaller(groups, work_fan_out)),
                       .block = 32U * smaller(divide_up(groups, work_fan_out), work_tree_warps),
                       .shared_bytes = work_tree_warps * sizeof(std::int64_t),
                       .stream = stream},
                      segments, segment_cost, tree);
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
