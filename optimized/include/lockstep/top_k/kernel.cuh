// The top-k kernel, for a k that fits in a block's shared memory. Short segments go to short_segments_kernel instead. A
// long one is a tree reduction, in which no block waits for another:
//   1. The segment is split into parts, the leaves. A block selects the k best of each (block_select.cuh).
//   2. The last block to finish among a node's children selects the k best of their results, and so on up the tree.
//   3. The block that reaches the root writes the outputs.
// An array, or a few rows, are first filtered by a threshold from a sample (sample_filter.cuh). This kernel then runs
// only if the threshold was a bad one, or a deferred count was too small to sample.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <lockstep/grid/claim.cuh>
#include <lockstep/segmented_sort/extent.cuh>
#include <lockstep/segmented_sort/short_segments.cuh>
#include <lockstep/top_k/block_select.cuh>
#include <lockstep/top_k/sample_filter.cuh>

namespace lockstep::detail {

struct top_k_part {
  static constexpr std::uint32_t no_tree = ~0U;

  std::int64_t number;       // of its segment
  std::uint32_t part;        // in its segment
  std::uint32_t first_node;  // of its segment's tree, or no_tree if it is all of its segment
  std::uint32_t items;       // of each part but the last
};

// In scratch, and zeroed. It is followed by one counter for each node, of the children that have finished.
struct alignas(16) top_k_state {
  std::uint64_t parts, nodes, fine_nodes;
  std::uint32_t list_lengths[top_k_sample::max_segments];
  bool is_ranked;  // the filter has given the result
};

// Keep it within 128 bytes for pointers. With a larger argument, nvcc 13.0 makes a kernel that is 6% slower.
template <class Digits, class Keys, class Outputs>
struct top_k_job {
  using radix_key = typename Digits::radix_key;
  using key = typename Digits::stored;
  using columns = item_columns<key, std::uint16_t>;

  Digits digits;
  Keys keys;
  Outputs outputs;
  top_k_shape shape;

  top_k_state* state = nullptr;
  std::uint32_t max_nodes = 0;
  key* node_keys = nullptr;  // for each node, its k best in order
  std::int64_t* node_indices = nullptr;

  top_k_part* parts = nullptr;  // for segments from offsets. The first kernel lists them
  std::int64_t part_items = 0;
  bool is_deferred = false;  // if so, rows and whole arrays compute their part size from the real count
  bool is_filtered = false;

  [[nodiscard]] __device__ std::uint32_t* arrivals() const { return reinterpret_cast<std::uint32_t*>(state + 1); }

  // The members below make this a `Work` for short_segments_kernel.
  __device__ void start_copy(block::item_loads& loads, const columns& staged, int slot, std::int64_t index,
                             std::int64_t first) {
    radix_input<Keys, no_value>{keys, {}, false, false}.start_copy(loads, staged, slot, index, first);
    staged.value(slot) = static_cast<std::uint16_t>(index - first);
  }
  [[nodiscard]] __device__ radix_key key_of(const key& given) const { return digits.all_bits(given); }
  __device__ void store(const columns::item& given, std::int64_t number, std::int64_t /*index*/, std::uint32_t place) {
    if (place < shape.k) outputs.store(number, place, given.key, given.value);
  }

  __device__ void pad_outputs(std::int64_t number, const segment& own, bool is_short) {
#pragma unroll 1
    for (unsigned left = __ballot_sync(all_lanes, is_short && own.size() < shape.k); left != 0; left &= left - 1) {
      const int lane = __ffs(static_cast<int>(left)) - 1;
      const std::uint32_t size = __shfl_sync(all_lanes, static_cast<std::uint32_t>(own.size()), lane);
#pragma unroll 1
      for (std::uint32_t rank = size + warp::lane(); rank < shape.k; rank += 32)
        outputs.store_none(number - warp::lane() + lane, rank);
    }
  }

  // There are two pools of `max_nodes` tree nodes. A segment is split finely while the first pool lasts. The second is
  // enough to split all others by their share of the capacity, unless segments overlap. A segment that gets no nodes
  // stays one part.
  __device__ void enqueue_long(std::int64_t number, const segment& own, bool is_long) const {
    if (!__any_sync(all_lanes, is_long)) return;
    top_k_part made{number, 0, top_k_part::no_tree, 0};
    std::uint64_t count = is_long ? 1 : 0;
    const auto cut = [&](std::int64_t items, std::uint64_t& claimed, std::uint32_t first_node) {
      const std::uint64_t wanted = count == 1 ? shape.parts_in(own.size(), items) : 0;
      const auto first = warp::claim<std::uint64_t>(claimed, wanted > 1 ? 2 * wanted : 0);
      if (wanted <= 1 || first + 2 * wanted > max_nodes) return;
      made = {number, 0, first_node + static_cast<std::uint32_t>(first), static_cast<std::uint32_t>(items)};
      count = wanted;
    };
    cut(smaller(shape.fine_part_for(own.size()), part_items), state->fine_nodes, 0);
    cut(part_items, state->nodes, max_nodes);
    top_k_part* listed = parts + warp::claim(state->parts, count);
#pragma unroll 1
    for (; made.part < count; ++made.part) listed[made.part] = made;
  }
};

// The tree node that a block is working on. It is kept in shared memory, since the selection needs all registers.
struct top_k_node {
  std::int64_t number, first_item;  // of the segment
  std::int64_t first;               // for a leaf, an index in the segment; otherwise an index in node_keys
  std::uint32_t size;
  std::uint32_t node, nodes, first_node;  // its index in its level, the nodes in that level, and the first of them
  bool is_leaf;
};

template <class Job>
__device__ top_k_node leaf_for(const Job& job, const top_k_part& own, const segment& all) {
  const std::int64_t part_items = own.items;
  const auto nodes = own.first_node != top_k_part::no_tree ? job.shape.parts_in(all.size(), part_items) : 1;
  const std::int64_t first = own.part * part_items;
  const std::int64_t size =
      own.part + 1 < nodes ? part_items : smaller<std::int64_t>(all.size() - first, UINT32_MAX - job.shape.tile);
  return {
      own.number,     all.begin, first, static_cast<std::uint32_t>(size), own.part, static_cast<std::uint32_t>(nodes),
      own.first_node, true};
}

// Called by one thread. If this node is the last of its parent's children to finish, it replaces `own` with the parent
// and returns true.
template <class Job>
__device__ bool move_to_parent(const Job& job, top_k_node& own) {
  const std::uint32_t fan_in = job.shape.fan_in(), parent = own.node / fan_in;
  const std::uint32_t children = smaller(own.nodes - parent * fan_in, fan_in);
  std::uint32_t* arrivals = job.arrivals() + own.first_node + own.nodes + parent;
  simt::wait_for_previous_kernel();  // which clears the counters
  if (simt::atomic_add<simt::order::acq_rel>(arrivals, 1) + 1 < children) return false;
  own = {own.number,
         own.first_item,
         std::int64_t{own.first_node + parent * fan_in} * job.shape.k,
         children * job.shape.k,
         parent,
         divide_up(own.nodes, fan_in),
         own.first_node + own.nodes,
         false};
  return true;
}

template <class Job>
struct top_k_shared {
  block::select_least<typename Job::radix_key>::storage select;
  top_k_node own;
};

// Calls use(keys, first), where a node's keys are those from `first` on. For pointers it is compiled once.
template <class Job, class Use>
__device__ __forceinline__ auto with_keys_of(Job& job, const top_k_node& own, Use use) {
  if constexpr (std::is_pointer_v<decltype(job.keys)>) {
    return use(in_global((own.is_leaf ? job.keys + own.first_item : job.node_keys) + own.first), 0);
  } else {
    return own.is_leaf ? use(job.keys, own.first_item + own.first) : use(job.node_keys, own.first);
  }
}

// Called by the whole block. Selects at a leaf, and then at each ancestor for which this block finishes last. Each
// node's keys are sorted and siblings are in input order, so among equal keys a lower position is a lower index. It
// ends with a barrier.
template <class Job>
__device__ __forceinline__ void select_upwards(Job& job, top_k_node& own) {
  const block::select_least<typename Job::radix_key> select(
      job.shape, simt::shared<top_k_shared<Job>>().select,
      shared_arrays<top_k_shared<Job>, top_k_shape::fixed_bytes>());
  const std::uint32_t k = job.shape.k;
  for (bool is_last_child = true; is_last_child;) {
    select(block::uniform(own.size), [&](auto load) {
      with_keys_of(job, own, [&](auto keys, std::int64_t first) {
        load([&](std::int64_t position) { return job.key_of(keys[first + position]); });
      });
    });
    const bool is_root = own.nodes == 1;
#pragma unroll 2
    for (auto rank = threadIdx.x; rank < k; rank += blockDim.x) {
      if (rank >= own.size) {
        job.outputs.store_none(own.number, rank);
        continue;
      }
      const std::int64_t position = select.positions()[rank];
      const auto key = with_keys_of(job, own, [&](auto keys, std::int64_t first) { return keys[first + position]; });
      const std::int64_t index = own.is_leaf ? own.first + position : job.node_indices[own.first + position];
      if (is_root) {
        job.outputs.store(own.number, rank, key, index);
      } else {
        const std::size_t to = std::size_t{own.first_node + own.node} * k + rank;
        job.node_keys[to] = key, job.node_indices[to] = index;
      }
    }
    __syncthreads();
    is_last_child = !is_root && block::any(block::thread() == 0 && move_to_parent(job, own));
  }
}

template <class View>
inline constexpr bool has_equal_segments = are_rows<View>;
template <class Count>
inline constexpr bool has_equal_segments<whole_array<Count>> = true;

// Called by one thread. Finds part number i, or returns false if there is none.
template <class Job, class View>
__device__ bool find_leaf(const Job& job, View& view, std::int64_t i, top_k_node& leaf) {
  if constexpr (has_equal_segments<View>) {
    const std::int64_t segments = view.count.read(), size = view[0].size();
    const std::int64_t part_items = job.is_deferred ? job.shape.part_for(segments * size) : job.part_items;
    const auto in_each = static_cast<std::uint32_t>(job.shape.parts_in(size, part_items));
    if (i >= segments * in_each) return false;
    const std::int64_t number = in_each > 1 ? static_cast<std::uint32_t>(i) / in_each : i;
    const top_k_part part{number, static_cast<std::uint32_t>(i - number * in_each),
                          in_each > 1 ? static_cast<std::uint32_t>(2 * number * in_each) : top_k_part::no_tree,
                          static_cast<std::uint32_t>(part_items)};
    leaf = leaf_for(job, part, view[number]);
  } else {
    if (static_cast<std::uint64_t>(i) >= job.state->parts) return false;
    const top_k_part part = job.parts[i];
    leaf = leaf_for(job, part, view[part.number]);
  }
  return true;
}

inline namespace LOCKSTEP_DETAIL_BUILD {

// Rows and whole arrays need no list of parts. Unless they were filtered, the previous kernel only clears the trees'
// counters, so this one does not wait for it until it needs them.
template <class Job, class View>
__global__ void __launch_bounds__(top_k_shape::threads,
                                  resident_blocks_bound(top_k_shape::threads, top_k_shape::resident_blocks))
    top_k_kernel(Job job, View view) {
  if constexpr (!has_equal_segments<View>) {
    simt::wait_for_previous_kernel();
  } else if (job.is_filtered) {
    simt::wait_for_previous_kernel();
    if (block::uniform(job.state->is_ranked)) return;
  }
  top_k_node& own = simt::shared<top_k_shared<Job>>().own;
#pragma unroll 1
  for (std::int64_t i = blockIdx.x; block::any(block::thread() == 0 && find_leaf(job, view, i, own)); i += gridDim.x)
    select_upwards(job, own);
  // Later work may reuse the scratch, so this kernel must not end before the previous one, which writes to it.
  simt::wait_for_previous_kernel();
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
