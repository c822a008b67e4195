// The top-k for a k that a block can hold. A warp sorts short segments. A long one is cut into parts, and a block finds
// each part's k best. The last block of a group to finish then finds the k best of the group's, and so on up a tree.
// No block waits for another.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <lockstep/grid/claim.cuh>
#include <lockstep/segmented_sort/extent.cuh>
#include <lockstep/segmented_sort/short_segments.cuh>
#include <lockstep/top_k/block_select.cuh>

namespace lockstep::detail {

struct top_k_part {
  static constexpr std::uint32_t no_tree = ~0U;

  std::int64_t number;       // of its segment
  std::uint32_t part;        // in its segment
  std::uint32_t first_node;  // of its segment's tree, or no_tree if it is all of its segment
  std::uint32_t items;       // of each part but the last
};

// In scratch, and zeroed. For each node, a counter of its children that have finished follows.
struct alignas(16) top_k_state {
  std::uint64_t parts, nodes, fine_nodes;
};

template <class Digits, class Keys, class Outputs>
struct top_k_job {
  using whole = typename Digits::whole;
  using key = typename Digits::stored;
  using columns = item_columns<key, std::uint16_t>;

  Digits digits;
  Keys keys;
  Outputs outputs;
  top_k_shape shape;

  top_k_state* state = nullptr;
  std::uint32_t most_nodes = 0;
  key* node_keys = nullptr;  // for each node, its k best in order
  std::int64_t* node_indices = nullptr;

  top_k_part* parts = nullptr;  // for segments from offsets. The first kernel lists them
  std::int64_t part_items = 0;
  bool is_deferred = false;  // then equal segments' parts follow the real count

  [[nodiscard]] __device__ std::uint32_t* arrivals() const { return reinterpret_cast<std::uint32_t*>(state + 1); }

  // The rest is its part in short_segments_kernel.
  __device__ void start_copy(block::item_loads& loads, const columns& staged, int slot, std::int64_t index,
                             std::int64_t first) {
    radix_input<Keys, no_value>{keys, {}, false, false}.start_copy(loads, staged, slot, index, first);
    staged.value(slot) = static_cast<std::uint16_t>(index - first);
  }
  [[nodiscard]] __device__ whole key_of(const key& given) const { return digits.all_bits(given); }
  __device__ void store(const columns::item& given, std::int64_t number, std::int64_t /*index*/, std::uint32_t place) {
    if (place < shape.k) outputs.store(number, place, given.key, given.value);
  }

  __device__ void complete(std::int64_t number, const segment& own, bool is_short) {
#pragma unroll 1
    for (unsigned left = __ballot_sync(all_lanes, is_short && own.size() < shape.k); left != 0; left &= left - 1) {
      const int lane = __ffs(static_cast<int>(left)) - 1;
      const std::uint32_t size = __shfl_sync(all_lanes, static_cast<std::uint32_t>(own.size()), lane);
#pragma unroll 1
      for (std::uint32_t rank = size + warp::lane(); rank < shape.k; rank += 32)
        outputs.store_none(number - warp::lane() + lane, rank);
    }
  }

  // A segment is cut finely while the first `most_nodes` last. As many more are enough to cut all the others by their
  // share of the capacity, unless they overlap. Those that find no nodes are left whole.
  __device__ void hand_on(std::int64_t number, const segment& own, bool is_long) const {
    if (!__any_sync(all_lanes, is_long)) return;
    top_k_part made{number, 0, top_k_part::no_tree, 0};
    std::uint64_t count = is_long ? 1 : 0;
    const auto cut = [&](std::int64_t items, std::uint64_t& claimed, std::uint32_t first_node) {
      const std::uint64_t wanted = count == 1 ? shape.parts_in(own.size(), items) : 0;
      const auto first = warp::claim<std::uint64_t>(claimed, wanted > 1 ? 2 * wanted : 0);
      if (wanted <= 1 || first + 2 * wanted > most_nodes) return;
      made = {number, 0, first_node + static_cast<std::uint32_t>(first), static_cast<std::uint32_t>(items)};
      count = wanted;
    };
    cut(smaller(shape.fine_part_for(own.size()), part_items), state->fine_nodes, 0);
    cut(part_items, state->nodes, most_nodes);
    top_k_part* listed = parts + warp::claim(state->parts, count);
#pragma unroll 1
    for (; made.part < count; ++made.part) listed[made.part] = made;
  }
};

// What a block works on. It lies in shared memory, since the selection needs all registers.
struct top_k_node {
  std::int64_t number, first_item;  // of the segment
  std::int64_t first;               // at a leaf, an index in the segment; above, a place among the nodes' keys
  std::uint32_t size;
  std::uint32_t node, nodes, first_node;  // its number, and the count and the first of those at its height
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

// By one thread. If this was the last of its parent's children to finish, it becomes the parent.
template <class Job>
__device__ bool climb(const Job& job, top_k_node& own) {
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
  block::select_least<typename Job::whole>::storage select;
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

// By the whole block, from a leaf and as far up as it is the last. A node's keys are in order and the nodes are in the
// order of their items, so among equal keys a lower position is a lower index. It ends with a barrier.
template <class Job>
__device__ __forceinline__ void select_upwards(Job& job, top_k_node& own) {
  const block::select_least<typename Job::whole> select(job.shape, simt::shared<top_k_shared<Job>>().select,
                                                        shared_arrays<top_k_shared<Job>, top_k_shape::fixed_bytes>());
  const std::uint32_t k = job.shape.k;
  for (bool goes_on = true; goes_on;) {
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
    goes_on = !is_root && block::any(block::thread() == 0 && climb(job, own));
  }
}

template <class View>
inline constexpr bool has_equal_segments = are_rows<View>;
template <class Count>
inline constexpr bool has_equal_segments<whole_array<Count>> = true;

// By one thread. Returns false if there are not so many parts.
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

// Equal segments need no list of parts. The kernel before it then only clears the trees' counters, so it starts at
// once.
template <class Job, class View>
__global__ void __launch_bounds__(top_k_shape::threads,
                                  resident_blocks_bound(top_k_shape::threads, top_k_shape::resident_blocks))
    top_k_kernel(Job job, View view) {
  if constexpr (!has_equal_segments<View>) simt::wait_for_previous_kernel();
  top_k_node& own = simt::shared<top_k_shared<Job>>().own;
#pragma unroll 1
  for (std::int64_t i = blockIdx.x; block::any(block::thread() == 0 && find_leaf(job, view, i, own)); i += gridDim.x)
    select_upwards(job, own);
  // The call's scratch must not be used again while the kernel before still writes to it.
  simt::wait_for_previous_kernel();
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
