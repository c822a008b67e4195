// Gathers a bucket. Its items form one run in each tile that the previous level sorted.
#pragma once

#include <cstddef>
#include <cstdint>

#include <lockstep/block/rows.cuh>
#include <lockstep/radix/tables.cuh>

namespace lockstep::detail {

struct run {
  std::uint32_t tile;    // counted from the list's first
  std::uint32_t source;  // the index of its first item in the buffer
  std::uint32_t place;   // the number of items in the runs before it
  std::uint32_t length;
};

// Called by the whole block. Some thread calls visit() for each run that is not empty. A barrier comes before the first
// call.
template <int PerThread, class Visit>
__device__ __forceinline__ void for_each_run(const run_list& runs, const std::uint16_t* offsets,
                                             const radix_shape& shape, block::scan_storage& scan, Visit visit) {
  constexpr std::uint32_t per_warp = 32 * PerThread;
  const std::uint32_t tiles = block::uniform(runs.end_tile - runs.first_tile), step = blockDim.x * PerThread;
  const std::uint32_t first_of_warp = block::uniform(warp::index()) * per_warp;
  std::uint32_t placed = 0;
#pragma unroll 1
  for (std::uint32_t first = 0; first < tiles; first += step) {
    const bool warp_has_runs = first + first_of_warp < tiles;
    const std::uint32_t own = first + threadIdx.x * PerThread;
    std::uint32_t begin[PerThread]{}, end[PerThread]{};
    block::exclusive_sum sum(scan);
    if (first > 0) __syncthreads();
    if (warp_has_runs) {
      const std::uint16_t* low = offsets + std::size_t{runs.first_tile + own} * radix_shape::row_length + runs.low;
      const std::uint16_t* high = low + (runs.high - runs.low);
      std::uint32_t length = 0;
#pragma unroll
      for (int i = 0; i < PerThread; ++i) {
        if (own + i < tiles) begin[i] = low[i * radix_shape::row_length], end[i] = high[i * radix_shape::row_length];
      }
#pragma unroll
      for (int i = 0; i < PerThread; ++i) length += end[i] - begin[i];
      sum.supply(length);
    }
    __syncthreads();
    if (!warp_has_runs) continue;

    std::uint32_t place = placed + sum.prefix(block::warps());
    if (first + step < tiles) placed += sum.total(block::warps());
#pragma unroll
    for (int i = 0; i < PerThread; ++i) {
      if (end[i] > begin[i])
        visit(run{own + i, runs.first_item + (own + i) * shape.tile + begin[i], place, end[i] - begin[i]});
      place += end[i] - begin[i];
    }
  }
}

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

  // Called by the whole block, which has at least max_items / 32 threads. It ends with a barrier.
  // Each thread takes `PerThread` runs at a time.
  template <int PerThread, class Rows>
  __device__ __forceinline__ void build(const run_list& runs, std::uint32_t skipped, const Rows& mine,
                                        const std::uint16_t* offsets, const radix_shape& shape,
                                        block::scan_storage& scan) const {
    if (block::thread() < max_items / 32) shared_.starts[block::thread()] = 1;
    for_each_run<PerThread>(runs, offsets, shape, scan, [&](const run& each) {
      const std::uint32_t first = larger(each.place, skipped) - skipped, distance = each.source - each.place + skipped;
      std::uint32_t end = larger(each.place + each.length, skipped) - skipped;
      if (first >= smaller<std::uint32_t>(end, mine.size)) return;
      if (end >= static_cast<std::uint32_t>(mine.size)) end = mine.padded_size();
      if (first == 0) shared_.first_source = distance;
      atomicOr(&shared_.starts[first / 32], 1U << first % 32);
#pragma unroll 1
      for (std::uint32_t at = first; at < end; at = (at | 31) + 1) distances_[at] = distance;
    });
    __syncthreads();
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
  storage& shared_;
  std::uint32_t* distances_;
};

}  // namespace lockstep::detail
