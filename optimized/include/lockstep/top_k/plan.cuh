// How a top-k cuts long segments into parts, and the sizes of its shared memory and scratch. The `top-k` study measures
// the choices, which were made on an H100 and an H200.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include <lockstep/block/radix_sort.cuh>
#include <lockstep/radix/tuning.cuh>

namespace lockstep::detail {

struct top_k_shape {
  static constexpr int threads = 256, warps = threads / 32, resident_blocks = 4;
  // The bytes of keys that each thread has in flight.
  static constexpr int key_bytes_per_thread = 128;
  // Up to this many candidates are sorted by comparing each with all the others.
  static constexpr std::uint32_t max_ranked = threads;
  // Up to this k, the first threshold comes from the first tile. Above it, it is guessed from `samples` keys.
  static constexpr std::uint32_t max_estimated = 128, samples = 4 * threads;
  static constexpr int bin_bits = 10, fixed_bytes = 4864;
  static_assert(1 << bin_bits == 4 * threads);

  std::uint32_t k;
  std::uint32_t max_candidates;  // the capacity of the list of candidates
  std::uint32_t tile;
  int wave;  // the blocks that share a long input

  // The most candidates that are sorted at the end, and how many above k a selection may leave.
  [[nodiscard]] __host__ __device__ std::uint32_t max_sorted() const {
    return smaller<std::uint32_t>(k <= max_ranked / 5 * 4 ? max_ranked : k + k / 2,
                                  threads * block::radix_sort_shape::rows_per_thread);
  }
  [[nodiscard]] __host__ __device__ std::uint32_t slack() const { return smaller(k / 4, max_sorted() - k); }
  // With more candidates than this, the block selects among them for a better threshold.
  [[nodiscard]] __device__ std::uint32_t select_threshold_count() const {
    return smaller(larger(4 * k, 384U), max_candidates / 4 * 3);
  }

  // Shared memory holds the fixed part, these words for the histogram or the sort, the candidates, and the k result
  // positions.
  [[nodiscard]] __host__ __device__ int words() const {
    return larger(block::radix_sort_shape::words_for(static_cast<int>(max_sorted())), 1 << bin_bits);
  }
  [[nodiscard]] std::size_t shared_bytes(std::size_t candidate_bytes) const {
    return fixed_bytes + 4 * (std::size_t{k} + words()) + max_candidates * candidate_bytes;
  }

  // A part is the items that one block reads. It gives k candidates, so it should be several times that long.
  [[nodiscard]] __host__ __device__ std::int64_t min_part() const { return larger(tile, 8 * k); }
  [[nodiscard]] __host__ __device__ std::int64_t part_for(std::int64_t all_items) const {
    const std::int64_t share = divide_up<std::int64_t>(all_items / wave, tile) * tile;
    return smaller<std::int64_t>(larger(share, min_part()), INT32_MAX);
  }
  // A smaller part size for segments from offsets, which may hold far fewer items than their capacity.
  [[nodiscard]] __device__ std::int64_t fine_part_for(std::int64_t size) const { return part_for(4 * size); }
  // A remainder of fewer than k items joins the last part.
  [[nodiscard]] __host__ __device__ std::int64_t parts_in(std::int64_t size, std::int64_t part) const {
    return size < part + k ? 1 : (size - k) / part + 1;
  }

  // The number of children of a tree node. The tree has fewer than twice as many nodes as leaves.
  [[nodiscard]] __device__ std::uint32_t fan_in() const { return larger(4 * tile / k, 20U); }
  [[nodiscard]] std::size_t max_nodes(std::int64_t all_items) const {
    const std::int64_t full_parts = larger<std::int64_t>(wave + 1, all_items / INT32_MAX + 1);
    return 4 * static_cast<std::size_t>(smaller(all_items / min_part(), full_parts));
  }
};

// `max_candidates` is 0 in the result if k is too large for a block.
inline top_k_shape make_top_k_shape(std::int64_t k, int key_bytes, const device_info& device) {
  constexpr int max_k = top_k_shape::threads * block::radix_sort_shape::rows_per_thread, step = 128;
  if (k > max_k) return {};
  const auto wanted = static_cast<std::uint32_t>(k);
  top_k_shape shape{
      .k = wanted,
      .max_candidates = divide_up<std::uint32_t>(larger(3 * wanted, 2048U), step) * step,
      .tile = static_cast<std::uint32_t>(top_k_shape::threads * top_k_shape::key_bytes_per_thread / key_bytes),
      .wave = 0};
  // A block takes at most half of a multiprocessor's shared memory, unless even the shortest usable list needs more.
  const std::uint32_t min_candidates = larger(2 * wanted, +top_k_shape::samples);
  const auto fits = [&](int blocks) {
    return std::cmp_less_equal(shape.shared_bytes(2 * key_bytes), tuning::shared_bytes_for_a_block(device, blocks));
  };
  while (!fits(2) && shape.max_candidates >= min_candidates + step) shape.max_candidates -= step;
  if (!fits(1)) return {};
  // Two blocks keep a multiprocessor's loads busy, and more would only give more candidates to merge.
  shape.wave = 2 * device.multiprocessors;
  return shape;
}

}  // namespace lockstep::detail
