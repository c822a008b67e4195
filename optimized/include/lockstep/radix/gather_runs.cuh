// Gathers a bucket. Its items form one run in each tile that the previous level sorted.
#pragma once

#include <cstddef>
#include <cstdint>

#include <lockstep/block/rows.cuh>
#include <lockstep/radix/tables.cuh>

namespace lockstep::detail {

// The offsets of `Count` consecutive runs for each thread. Runs past the end of the list are empty.
template <int Count>
struct run_bounds {
  std::uint32_t begin[Count]{}, end[Count]{};

  [[nodiscard]] __device__ __forceinline__ std::uint32_t items() const {
    std::uint32_t sum = 0;
#pragma unroll
    for (int i = 0; i < Count; ++i) sum += end[i] - begin[i];
    return sum;
  }
};

// Reads a list's run_bounds from a level's table.
template <int Count, offset_order Order>
struct tabled_bounds {
  const run_list& runs;
  const offset_table& offsets;

  // Thread 0 starts at run `first`.
  __device__ __forceinline__ run_bounds<Count> operator()(std::uint32_t first) const {
    const std::uint32_t tile = runs.first_tile + first + threadIdx.x * Count;
    constexpr int step = Order == offset_order::by_tile ? radix_shape::row_length : 1;
    const std::uint16_t *low = &offsets.at<Order>(runs.low, tile), *high = &offsets.at<Order>(runs.high, tile);
    run_bounds<Count> bounds;
#pragma unroll
    for (int i = 0; i < Count; ++i) {
      if (tile + i < runs.end_tile) bounds.begin[i] = low[i * step], bounds.end[i] = high[i * step];
    }
    return bounds;
  }
};

// Maps a position among the gathered items to the item's index in the buffer. Within a run the two differ by a constant
// distance. That is stored at the run's first position and at the start of each row of 32 within it, and a bitmap flags
// those positions. So an item finds its distance from its own row's word of the bitmap, without a search.
class run_map {
 public:
  static constexpr int max_items = 8192;

  struct storage {
    alignas(16) std::uint32_t starts[max_items / 32];
    std::uint32_t first_source;
  };

  // `distances` has a word for each item, and for the padding.
  __device__ run_map(storage& shared, std::uint32_t* distances) : shared_(shared), distances_(distances) {}

  // Called by the whole block, which has at least max_items / 32 threads. `bounds` is bounds_from(0), which the caller
  // may load early. It ends with a barrier, and has another before it writes the distances.
  template <int PerThread, class BoundsFrom, class Rows>
  __device__ __forceinline__ void build(const run_list& runs, run_bounds<PerThread> bounds, BoundsFrom bounds_from,
                                        std::uint32_t skipped, const Rows& mine, std::uint32_t tile,
                                        block::scan_storage& scan) const {
    if (block::thread() < max_items / 32) shared_.starts[block::thread()] = 1;
    const std::uint32_t tiles = block::uniform(runs.end_tile - runs.first_tile), step = blockDim.x * PerThread;
    std::uint32_t placed = 0;
#pragma unroll 1
    for (std::uint32_t first = 0; first < tiles; first += step) {
      if (first > 0) bounds = bounds_from(first);
      const bool warp_has_items = __any_sync(all_lanes, bounds.items() > 0);
      block::exclusive_sum sum(scan);
      if (warp_has_items) {
        sum.supply(bounds.items());
      } else {
        sum.supply_zero();
      }
      __syncthreads();
      if (warp_has_items) {
        std::uint32_t place = placed + sum.prefix(block::warps());
#pragma unroll
        for (int i = 0; i < PerThread; ++i) {
          const std::uint32_t source = runs.first_item + (first + threadIdx.x * PerThread + i) * tile;
          const std::uint32_t end = place + bounds.end[i] - bounds.begin[i];
          add_run(larger(place, skipped) - skipped, larger(end, skipped) - skipped,
                  source + bounds.begin[i] - place + skipped, mine);
          place = end;
        }
      }
      if (first + step < tiles) placed += sum.total(block::warps());
      __syncthreads();
    }
  }

  // Calls load(row, source index) for each of this thread's rows. Padding gets the first item's index.
  template <int Count, int Batch, class Load>
  __device__ __forceinline__ void for_each_source(const block::warp_rows<Count, Batch>& mine, Load load) const {
    const std::uint32_t* starts = shared_.starts + mine.warp_number * Count;
    const std::uint32_t distances = block::opaque(shared_address(distances_ + mine.first_of_warp()));
    const std::uint32_t up_to_own = ~0U >> (31 - mine.lane), first_source = shared_.first_source;
    constexpr int together = Count % 4 == 0 ? 4 : 1;
#pragma unroll
    for (int first = 0; first < Count; first += together) {
      if (first % Batch == 0 && !mine.warp_has(first)) break;
      std::uint32_t words[together], sources[together];
      if constexpr (together == 4) {
        const uint4 four = *reinterpret_cast<const uint4*>(starts + first);
        words[0] = four.x, words[1] = four.y, words[2] = four.z, words[3] = four.w;
      } else {
        words[0] = starts[first];
      }
#pragma unroll
      for (int k = 0; k < together; ++k) {
        const auto* of_run = at_shared_address<const std::uint32_t>(distances + 4 * highest_bit(words[k] & up_to_own));
        sources[k] = of_run[32 * (first + k)] + mine.position(first + k);
      }
#pragma unroll
      for (int k = 0; k < together; ++k) load(first + k, mine.has(first + k) ? sources[k] : first_source);
    }
  }

 private:
  template <class Rows>
  __device__ __forceinline__ void add_run(std::uint32_t first, std::uint32_t end, std::uint32_t distance,
                                          const Rows& mine) const {
    if (first >= smaller<std::uint32_t>(end, mine.size)) return;
    if (end >= static_cast<std::uint32_t>(mine.size)) end = mine.padded_size();
    if (first == 0) shared_.first_source = distance;
    atomicOr(&shared_.starts[first / 32], 1U << first % 32);
#pragma unroll 1
    for (std::uint32_t at = first; at < end; at = (at | 31) + 1) distances_[at] = distance;
  }

  storage& shared_;
  std::uint32_t* distances_;
};

}  // namespace lockstep::detail
