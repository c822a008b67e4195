// The ways to map a key to its bucket. All are monotonic in the key. choose_classifier.cuh picks the cheapest one that
// gives a segment balanced buckets.
#pragma once

#include <cstdint>

#include <lockstep/block/key_compression.cuh>

namespace lockstep::detail {

// The range between a sample's least and greatest key. Keys outside it are clamped.
template <class RadixKey>
struct key_range {
  RadixKey least, greatest;
  int shift;

  __device__ static key_range between(RadixKey least, RadixKey greatest) {
    return {least, greatest, larger(bit_width<RadixKey>(greatest - least) - 32, 0)};
  }

  // The highest 32 bits of the key's offset in the range.
  [[nodiscard]] __device__ std::uint32_t prefix_of(RadixKey key) const {
    const RadixKey above_least = smaller(larger(key, least), greatest) - least;
    return static_cast<std::uint32_t>(sizeof(RadixKey) > 4 ? above_least >> shift : above_least);
  }
};

// Splitters as an implicit binary search tree. The nodes of depth d start at index 2^d, which keeps bank conflicts
// rare. Within a depth, a node's index is the path to it, with the first branch in the lowest bit. Each step is then a
// load, a comparison and a predicated addition.
struct search_tree {
  static constexpr int max_depth = 9;

  // Splitter s, from 1 to 2^depth - 1, is the least key of bucket s.
  __device__ static int node_of(int splitter, int depth) {
    const int own_depth = depth - __ffs(splitter), first = 1 << own_depth;
    return first + static_cast<int>(__brev(splitter) >> (32 - depth) & (first - 1));
  }

  // Several keys descend together, to overlap their loads. Each result is `first` + 4 * bucket. `nodes` is in shared
  // memory.
  template <class Node, int Count>
  __device__ __forceinline__ static void find_buckets(const Node* nodes, int depth, const Node (&keys)[Count],
                                                      std::uint32_t first, std::uint32_t* results) {
    constexpr unsigned node_bytes = sizeof(Node), node_bits = node_bytes == 4 ? 2 : node_bytes == 8 ? 3 : 4;
    const unsigned start = block::opaque(shared_address(nodes));
    unsigned path[Count];  // as an address
    const Node root = nodes[1];
#pragma unroll
    for (int i = 0; i < Count; ++i) path[i] = keys[i] >= root ? start + node_bytes : start;
#pragma unroll
    for (int below_root = 1; below_root < max_depth; ++below_root) {
      if (below_root == depth) break;
      Node node[Count];
#pragma unroll
      for (int i = 0; i < Count; ++i) node[i] = at_shared_address<const Node>(path[i])[1 << below_root];
#pragma unroll
      for (int i = 0; i < Count; ++i) add_if(keys[i] >= node[i], path[i], node_bytes << below_root);
    }
#pragma unroll
    for (int i = 0; i < Count; ++i) results[i] = first + (__brev(path[i] - start) >> (30 - node_bits - depth));
  }
};

enum class classifier_kind : std::uint8_t {
  even,         // each cell is a bucket
  lookup,       // a table has a byte for each of many cells: its bucket
  prefix_tree,  // for keys of more than 32 bits: a search tree of their prefixes
  tree,         // a search tree of whole keys. Only this has equality buckets
};

// A classifier, apart from its table: the cells' buckets, or the tree's nodes.
template <class RadixKey>
struct classifier {
  key_range<RadixKey> range;
  std::uint32_t scale;  // cuts the range into cells of equal width: a key's cell is the high word of prefix * scale
  classifier_kind kind;
  std::uint8_t fan_out_bits;

  // Sets results[i] to `first` + 4 * the bucket of key_at(i). Called by whole warps, with `table` in shared memory.
  template <int Count, class KeyAt>
  __device__ __forceinline__ void find_buckets(const void* table, KeyAt key_at, std::uint32_t first,
                                               std::uint32_t (&results)[Count]) const {
    const classifier_kind chosen = block::uniform(kind);
    const auto search = [&]<class Node>(const Node* nodes, auto node_at) {
      constexpr int batch = Count % 8 == 0 && sizeof(Node) == 4 ? 8 : Count % 4 == 0 ? 4 : 1;
      const int depth = block::uniform<int>(fan_out_bits);
#pragma unroll
      for (int row = 0; row < Count; row += batch) {
        Node keys[batch];
#pragma unroll
        for (int i = 0; i < batch; ++i) keys[i] = node_at(row + i);
        search_tree::find_buckets(nodes, depth, keys, first, results + row);
      }
    };
    if (chosen == classifier_kind::tree) return search(static_cast<const RadixKey*>(table), key_at);
    const classifier own = *this;
#pragma unroll
    for (int i = 0; i < Count; ++i) results[i] = own.range.prefix_of(key_at(i));
    if (sizeof(RadixKey) > 4 && chosen == classifier_kind::prefix_tree) {
      search(static_cast<const std::uint32_t*>(table), [&](int i) { return results[i]; });
    } else if (chosen == classifier_kind::lookup) {
#pragma unroll
      for (std::uint32_t& each : results)
        each = first + 4 * static_cast<const std::uint8_t*>(table)[__umulhi(each, own.scale)];
    } else {
#pragma unroll
      for (std::uint32_t& each : results) each = first + 4 * __umulhi(each, own.scale);
    }
  }
};

}  // namespace lockstep::detail
