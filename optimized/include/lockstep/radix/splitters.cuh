// The two classifiers that map a key to its bucket. Both are monotonic in the key.
#pragma once

#include <cstdint>

#include <lockstep/block/rows.cuh>

namespace lockstep::detail {

template <class RadixKey>
__device__ int bit_width(RadixKey bits) {
  if constexpr (sizeof(RadixKey) == 4) {
    return 32 - __clz(static_cast<int>(bits));
  } else if constexpr (sizeof(RadixKey) == 8) {
    return 64 - __clzll(static_cast<long long>(bits));
  } else {
    const auto high = static_cast<std::uint64_t>(bits >> 64);
    return high != 0 ? 64 + bit_width(high) : bit_width(static_cast<std::uint64_t>(bits));
  }
}

// Equal-width buckets between a sample's least and greatest key. Keys outside that range go to the first or last
// bucket. It costs one multiplication, so it is used wherever the sample is uniform enough.
template <class RadixKey>
struct even_split {
  RadixKey least, greatest;
  int shift;
  std::uint32_t scale;

  // greatest - least must exceed `fan_out`.
  __device__ static even_split between(RadixKey least, RadixKey greatest, int fan_out) {
    const int shift = larger(bit_width<RadixKey>(greatest - least) - 32, 0);
    const auto span = static_cast<std::uint32_t>((greatest - least) >> shift);
    return {least, greatest, shift,
            static_cast<std::uint32_t>((std::uint64_t(fan_out) << 32) / (span + std::uint64_t{1}))};
  }

  [[nodiscard]] __device__ unsigned bucket_of(RadixKey key) const {
    const RadixKey above_least = smaller(larger(key, least), greatest) - least;
    return __umulhi(static_cast<std::uint32_t>(sizeof(RadixKey) > 4 ? above_least >> shift : above_least), scale);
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

  // Several keys descend together, to overlap their loads. Each result is `first` + 4 * bucket.
  template <class RadixKey, int Count>
  __device__ __forceinline__ static void find_buckets(const RadixKey* nodes, int depth, const RadixKey (&keys)[Count],
                                                      std::uint32_t first, std::uint32_t* results) {
    constexpr unsigned node_bytes = sizeof(RadixKey), node_bits = node_bytes == 4 ? 2 : node_bytes == 8 ? 3 : 4;
    const unsigned start = block::opaque(shared_address(nodes));
    const RadixKey root = nodes[1];
    unsigned path[Count];  // as an address
#pragma unroll
    for (int i = 0; i < Count; ++i) path[i] = keys[i] >= root ? start + node_bytes : start;
#pragma unroll
    for (int below_root = 1; below_root < max_depth; ++below_root) {
      if (below_root == depth) break;
      RadixKey node[Count];
#pragma unroll
      for (int i = 0; i < Count; ++i) node[i] = at_shared_address<const RadixKey>(path[i])[1 << below_root];
#pragma unroll
      for (int i = 0; i < Count; ++i) add_if(keys[i] >= node[i], path[i], node_bytes << below_root);
    }
#pragma unroll
    for (int i = 0; i < Count; ++i) results[i] = first + (__brev(path[i] - start) >> (30 - node_bits - depth));
  }
};

}  // namespace lockstep::detail
