// Giving each warp an equal share of the work, whatever the segments' lengths.
//
// A segment's work is its items, followed by a fixed cost that also gives an empty one a place. Laid end to end, the
// work is cut into equal shares, as in a merge path. Offsets may come in any order, so they cannot be searched. A warp
// finds the start of its share in a tree of sums instead: the work of each group of segments, and of each run of
// groups.
//
// Rows, and a few thousand segments, need no kernel to build that tree. Where equal numbers of them are nearly equal
// work, each block takes whole ones, and only its own warps share any.
#pragma once

#include <cstdint>

#include <lockstep/call/scratch.cuh>
#include <lockstep/call/segments.cuh>
#include <lockstep/common/block.cuh>

namespace lockstep::detail {

// What a thread and a warp read with one trip to memory. The second is the tree's fan-out.
inline constexpr int work_loads = 8, work_fan_out = 32 * work_loads;

// How work is measured and cut. It follows from the types, the policy and the device alone, and so do the cuts.
struct work_terms {
  static constexpr int most_groups_in_block = 1024;
  int segment_cost, least_share, blocks;

  // Up to so many segments, each block adds up their work for itself, in so many groups.
  [[nodiscard]] __host__ __device__ int groups_in_block() const { return smaller(blocks, int{most_groups_in_block}); }
  [[nodiscard]] __host__ __device__ int few_segments() const { return groups_in_block() * work_loads; }

  [[nodiscard]] __host__ __device__ std::int64_t share_of(std::int64_t work, int warps) const {
    return larger<std::int64_t>(divide_up<std::int64_t>(work, warps), least_share);
  }

  // Whether a block may have this much of all the work: an eighth more than its due, and what any block may get.
  [[nodiscard]] __host__ __device__ bool is_fair(std::int64_t of_block, std::int64_t all_work, int block_warps) const {
    return __int128_t{of_block - least_share * block_warps} * blocks <= all_work + all_work / 8;
  }

  [[nodiscard]] __host__ __device__ bool deals_whole_rows(std::int64_t count, std::int64_t length,
                                                          int block_warps) const {
    const std::int64_t of_row = length + segment_cost;
    return is_fair(divide_up<std::int64_t>(count, blocks) * of_row, count * of_row, block_warps);
  }
};

struct work_tree_shape {
  std::int64_t group_segments = work_fan_out;
  int groups, run_groups, runs;

  __host__ __device__ explicit work_tree_shape(std::int64_t count) {
    while (count > group_segments * work_fan_out * work_fan_out) group_segments *= 2;
    groups = static_cast<int>(divide_up(count, group_segments));
    run_groups = larger(divide_up(groups, work_fan_out), 1);
    runs = divide_up(groups, run_groups);
  }

  // Unlike `groups`, this never falls as the count rises.
  static int most_groups_for(std::int64_t capacity) {
    return static_cast<int>(smaller<std::int64_t>(divide_up<std::int64_t>(capacity, work_fan_out),
                                                  std::int64_t{work_fan_out} * work_fan_out));
  }
};

// In scratch. Both are null if the segments are sure to be few.
struct work_tree {
  std::int64_t* of_runs = nullptr;
  std::int64_t* of_groups = nullptr;
};

// In shared memory, for few segments.
template <int Warps>
struct work_in_block {
  std::int64_t of_groups[work_terms::most_groups_in_block];
  std::int64_t sums[Warps], maxima[Warps];
};

// An entry of a list, and how much of its work lies before a point.
struct work_place {
  std::int64_t index = 0, skipped = 0;
};

struct work_share {
  work_place start;
  std::int64_t size = 0;  // the same for all warps that share a segment
  std::int64_t left = 0;  // from `start` on. It is 0 or less if this warp has nothing to do
};

// The two lists of work. What load() gives is zero for an entry that is not there.
struct table_work {
  const std::int64_t* table;
  static constexpr int fixed_cost = 0;

  [[nodiscard]] __device__ std::int64_t load(std::int64_t index) const { return table[index]; }
  __device__ static std::int64_t size_of(std::int64_t loaded) { return loaded; }
};

template <class Segments>
struct segment_work {
  Segments& segments;
  int fixed_cost;

  [[nodiscard]] __device__ auto load(std::int64_t index) const { return segments.load(index); }
  [[nodiscard]] __device__ std::int64_t size_of(const typename Segments::offsets& loaded) const {
    return segments.size_of(loaded);
  }
};

// One thread's sum of `count` entries, `Step` apart. The count may be negative.
template <int Step, class List>
__device__ std::int64_t add_up_work(const List& list, std::int64_t first, int count) {
  std::int64_t work = std::int64_t{larger(count, 0)} * list.fixed_cost;
#pragma unroll 1
  for (; count > 0; count -= work_loads, first += work_loads * Step) {
    decltype(list.load(0)) loaded[work_loads]{};
#pragma unroll
    for (int i = 0; i < work_loads; ++i) {
      if (i < count) loaded[i] = list.load(first + i * Step);
    }
#pragma unroll
    for (const auto& each : loaded) work += list.size_of(each);
  }
  return work;
}

namespace warp {

// Three one-word reductions are faster than five rounds of two shuffles.
__device__ inline std::int64_t sum_of_work(std::int64_t work) {
  constexpr int bits = 21;
  const auto part = [&](int k) { return std::int64_t{sum(static_cast<unsigned>(work >> k * bits) % (1U << bits))}; };
  return part(0) + (part(1) << bits) + (part(2) << 2 * bits);
}

// The work of `count` entries from `first` on.
template <class List>
__device__ std::int64_t add_up_work(const List& list, std::int64_t first, int count) {
  return sum_of_work(detail::add_up_work<32>(list, first + lane(), (count - lane() + 31) / 32));
}

// Of `count` entries from `from.index` on, the one that holds the point after `from.skipped` of their work. Each step
// gives the lanes equal parts of the entries, and goes on with one part.
template <class List>
__device__ work_place find_work(const List& list, work_place from, int count) {
#pragma unroll 1
  while (count > 1) {
    const int part = (count + 31) / 32;
    const std::int64_t own =
        detail::add_up_work<1>(list, from.index + lane() * part, smaller(count - lane() * part, part));
    const std::int64_t before_own = inclusive_sum(own) - own;
    const int holder =
        static_cast<int>(highest_bit(__ballot_sync(all_lanes, before_own <= from.skipped && lane() * part < count)));
    from = {from.index + holder * part, from.skipped - __shfl_sync(all_lanes, before_own, holder)};
    count = smaller(count - holder * part, part);
  }
  return from;
}

}  // namespace warp

// How many entries a group or run has: `most`, unless it is the last of `count` in all.
__device__ inline int entries_from(std::int64_t first, std::int64_t most, std::int64_t count) {
  return static_cast<int>(smaller(count - first, most));
}

template <int Warps, class Count>
__device__ work_share share_of_warp(row_segments<Count>& rows, std::int64_t count, const work_terms& terms, int own,
                                    const work_tree& /*tree*/, work_in_block<Warps>& /*shared*/) {
  const std::int64_t of_row = rows.length + terms.segment_cost;
  std::int64_t first_row = 0, work = count * of_row;
  int warps = terms.blocks * Warps;
  if (terms.deals_whole_rows(count, rows.length, Warps)) {
    const std::int64_t block_rows = divide_up<std::int64_t>(count, terms.blocks);
    first_row = blockIdx.x * block_rows, work = smaller(count - first_row, block_rows) * of_row, warps = Warps;
  } else {
    own += static_cast<int>(blockIdx.x) * Warps;
  }
  const std::int64_t size = terms.share_of(work, warps), start = own * size, row = start / of_row;
  if (start >= work) return {};
  return {{first_row + row, start - row * of_row}, size, smaller(work - start, size)};
}

// By the whole block. It returns the work of all groups, and sets the most that one has.
template <int Warps, class List>
__device__ std::int64_t add_up_in_block(const List& list, int count, int group_segments, int groups,
                                        work_in_block<Warps>& shared, std::int64_t& most) {
  std::int64_t sum = 0;
  most = 0;
#pragma unroll 1
  for (int group = static_cast<int>(threadIdx.x); group < groups; group += 32 * Warps) {
    const int first = group * group_segments;
    const std::int64_t work = shared.of_groups[group] =
        add_up_work<1>(list, first, smaller(count - first, group_segments));
    sum += work, most = larger(most, work);
  }
  sum = warp::sum_of_work(sum), most = warp::largest(most);
  if (warp::lane() == 0) shared.sums[warp::index()] = sum, shared.maxima[warp::index()] = most;
  __syncthreads();
  most = warp::largest(shared.maxima[warp::lane() % Warps]);
  return warp::sum_of_work(warp::lane() < Warps ? shared.sums[warp::lane()] : 0);
}

template <int Warps, class Segments>
__device__ work_share share_of_warp(Segments& segments, std::int64_t count, const work_terms& terms, int own,
                                    const work_tree& tree, work_in_block<Warps>& shared) {
  const segment_work<Segments> of_segments{segments, terms.segment_cost};
  const auto block = static_cast<int>(blockIdx.x);

  // The work to share, and the list in which the search starts.
  std::int64_t work = 0, group_segments = 0;
  table_work table{shared.of_groups};
  work_place place;
  int entries = 0, run_groups = 1, groups = 0, warps = terms.blocks * Warps, number = block * Warps + own;
  if (count <= terms.few_segments()) {
    const auto few = static_cast<int>(count), in_each = larger(divide_up(few, terms.groups_in_block()), 1);
    group_segments = in_each, entries = divide_up(few, in_each);
    std::int64_t most = 0;
    work = add_up_in_block(of_segments, few, in_each, entries, shared, most);
    if (terms.is_fair(most, work, Warps)) {
      work = block < entries ? shared.of_groups[block] : 0;
      place.index = block, entries = 1, warps = Warps, number = own;
    }
  } else {
    const work_tree_shape shape(count);
    table = {tree.of_runs}, entries = shape.runs, run_groups = shape.run_groups, groups = shape.groups,
    group_segments = shape.group_segments;
    work = warp::add_up_work(table, 0, entries);
  }
  const std::int64_t size = terms.share_of(work, warps), start = number * size;
  if (start >= work) return {};

  // One loop for both levels of the tree keeps the code short, which shows in the time of a cold call.
  place.skipped = start;
#pragma unroll 1
  for (;; table = {tree.of_groups}, run_groups = 1) {
    place = warp::find_work(table, place, entries);
    if (run_groups == 1) break;
    place.index *= run_groups, entries = entries_from(place.index, run_groups, groups);
  }
  place.index *= group_segments;
  return {warp::find_work(of_segments, place, entries_from(place.index, group_segments, count)), size,
          smaller(work - start, size)};
}

// By a whole block, for its warp number `own`. It may hold a barrier.
template <int Warps, class Segments>
__device__ work_share find_share(Segments& segments, std::int64_t count, const work_terms& terms, int own,
                                 const work_tree& tree, work_in_block<Warps>& shared) {
  work_share share = share_of_warp(segments, count, terms, own, tree, shared);
  if (share.start.skipped == 0) return share;
  // A share that starts within a segment's fixed cost has nothing of that segment.
  if (const std::int64_t size = segments[share.start.index].size(); share.start.skipped >= size) {
    share.left -= size + terms.segment_cost - share.start.skipped;
    share.start = {share.start.index + 1, 0};
  }
  return share;
}

inline constexpr int work_tree_warps = 16;

inline namespace LOCKSTEP_DETAIL_BUILD {

// A block for each run, whose warps take its groups in turn.
template <class Segments>
__global__ void __launch_bounds__(32 * work_tree_warps, 2)
    work_tree_kernel(Segments segments, int segment_cost, work_tree tree) {
  simt::let_next_kernel_start();
  auto& of_warps = simt::shared<std::int64_t[work_tree_warps]>();
  const std::int64_t count = segments.count.read();
  const work_tree_shape shape(count);
  const auto run = static_cast<int>(blockIdx.x), warps = static_cast<int>(blockDim.x / 32);
  if (run >= shape.runs) return;

  std::int64_t of_warp = 0;
  const int end = smaller((run + 1) * shape.run_groups, shape.groups);
  for (int group = run * shape.run_groups + warp::index(); group < end; group += warps) {
    const std::int64_t first = group * shape.group_segments;
    const std::int64_t work = warp::add_up_work(segment_work<Segments>{segments, segment_cost}, first,
                                                entries_from(first, shape.group_segments, count));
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
  const int groups = work_tree_shape::most_groups_for(segments.count.capacity);
  return simt::launch(work_tree_kernel<Segments>,
                      {.grid = static_cast<unsigned>(smaller(groups, work_fan_out)),
                       .block = 32U * smaller(divide_up(groups, work_fan_out), work_tree_warps),
                       .shared_bytes = work_tree_warps * sizeof(std::int64_t),
                       .stream = stream},
                      segments, segment_cost, tree);
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
