// Head flags for scans over rows and segments: the `Bounds` of scan/segmented_job.cuh.
//
// A scan reads items in memory order, but segments may come in any order. So up to three kernels build a bitmap first:
//   1. find_last_ends_kernel finds where the last segment ends, if there are many segments.
//   2. clear_head_flags_kernel clears the bitmap up to there.
//   3. set_head_flags_kernel flags each segment's first item, and the items that it covers.
// The bitmap has two levels, so a long segment sets only one word for each of the scan's warp tiles.
#pragma once

#include <cstddef>
#include <cstdint>

#include <lockstep/call/scratch.cuh>
#include <lockstep/call/segments.cuh>
#include <lockstep/scan/segmented_job.cuh>

namespace lockstep::detail {

// The flags of rows are computed, and need no bitmap. The stride is at least the length, and at least 1.
template <int Items>
struct row_bounds {
  static constexpr int bytes = 0;
  static constexpr bool has_gaps = true;
  std::int64_t length, stride;

  __device__ static void prefetch(std::int64_t /*first*/, int /*size*/) {}
  __device__ static void fetch(const scan_warp_tile<Items>& /*warp_tile*/, copy_batches& /*copies*/, int /*offset*/) {}

  [[nodiscard]] __device__ item_flags starts(const scan_warp_tile<Items>& warp_tile, int offset) const {
    item_flags flags = ~covered(warp_tile, offset);
    for_each_row(warp_tile, [&](std::int64_t begin) { flags |= begin >= 0 ? item_flags{1} << begin : 0; });
    return flags;
  }

  [[nodiscard]] __device__ item_flags covered(const scan_warp_tile<Items>& warp_tile, int /*offset*/) const {
    if (length == stride) return ~item_flags{0};
    const auto below = [](std::int64_t end) {
      return end <= 0 ? 0 : flags_below(static_cast<int>(smaller<std::int64_t>(end, Items)));
    };
    item_flags flags = 0;
    for_each_row(warp_tile, [&](std::int64_t begin) { flags |= below(begin + length) & ~below(begin); });
    return flags;
  }

 private:
  // Calls visit(begin) for each row that may overlap this thread's items. `begin` is relative to the thread's first
  // item.
  template <class Visit>
  __device__ void for_each_row(const scan_warp_tile<Items>& warp_tile, Visit visit) const {
#pragma unroll 1
    for (std::int64_t begin = -((warp_tile.first + warp_tile.own_first()) % stride); begin < Items; begin += stride)
      visit(begin);
  }
};

// The bitmap. A run here is the `Items` consecutive items of one thread of the scan.
template <int Items>
struct head_flag_bitmap {
  static_assert(Items <= 32, "lockstep: a scan over segments has at most 32 items for each thread");
  static constexpr int warp_tile_items = 32 * Items, run_vectors = 32 * sizeof(std::uint64_t) / sizeof(uint4);
  static constexpr int bytes = (run_vectors + 1) * sizeof(uint4);
  static constexpr bool has_gaps = true;

  // One word for each run. The lower half flags the items that are in a segment, and the upper half the heads.
  std::uint64_t* of_runs = nullptr;
  // One bit for each run, and so one word for each warp tile. It is set if the run lies strictly inside a segment.
  std::uint32_t* inner_runs = nullptr;

  __host__ __device__ static std::int64_t warp_tiles_for(std::int64_t items) {
    return divide_up<std::int64_t>(items, warp_tile_items);
  }

  __device__ void prefetch(std::int64_t first, int size) const {
    prefetch_items(of_runs, first / Items, divide_up(size, Items), 32);
    if (threadIdx.x == 0) prefetch_line(inner_runs + first / warp_tile_items);
  }

  __device__ void fetch(const scan_warp_tile<Items>& warp_tile, copy_batches& copies, int offset) const {
    auto* staged = reinterpret_cast<uint4*>(warp_tile.buffer + offset);
    const std::int64_t index = warp_tile.first / warp_tile_items;
    copies.start<1>(staged, reinterpret_cast<const uint4*>(of_runs) + index * run_vectors, run_vectors);
    copies.start<1>(staged + run_vectors, reinterpret_cast<const uint4*>(inner_runs) + index / 4, 1);
  }

  [[nodiscard]] __device__ item_flags starts(const scan_warp_tile<Items>& warp_tile, int offset) const {
    return staged_words(warp_tile, offset)[2 * warp::lane() + 1] | ~covered(warp_tile, offset);
  }

  [[nodiscard]] __device__ item_flags covered(const scan_warp_tile<Items>& warp_tile, int offset) const {
    const std::uint32_t* words = staged_words(warp_tile, offset);
    const std::uint32_t inner = words[4 * run_vectors + warp_tile.first / warp_tile_items % 4];
    return (inner >> warp::lane() & 1) != 0 ? UINT32_MAX : words[2 * warp::lane()];
  }

  // Called by a whole warp, with a segment for each lane.
  __device__ void flag_segment(const segment& own) const {
    const auto bits_between = [](std::int64_t low, std::int64_t high) {
      return UINT32_MAX << low & UINT32_MAX >> (31 - high);
    };
    std::int64_t first_word = 0, last_word = 0;
    if (own.size() > 0) {
      const std::int64_t first = own.begin / Items, last = (own.end - 1) / Items;
      const std::int64_t low = own.begin - first * Items, high = own.end - 1 - last * Items;
      simt::atomic_or(&of_runs[first], std::uint64_t{1} << (32 + low) | bits_between(low, first == last ? high : 31));
      if (last > first) simt::atomic_or(&of_runs[last], bits_between(0, high));
      if (last > first + 1) {
        first_word = (first + 1) / 32, last_word = (last - 1) / 32;
        const bool is_one_word = first_word == last_word;
        simt::atomic_or(&inner_runs[first_word], bits_between((first + 1) % 32, is_one_word ? (last - 1) % 32 : 31));
        if (!is_one_word) simt::atomic_or(&inner_runs[last_word], bits_between(0, (last - 1) % 32));
      }
    }
    // The whole warp fills the words between those two.
    for (unsigned long_ones = __ballot_sync(all_lanes, last_word > first_word + 1); long_ones != 0;) {
      const auto lane = static_cast<int>(highest_bit(long_ones));
      long_ones ^= 1U << lane;
      const std::int64_t end = __shfl_sync(all_lanes, last_word, lane);
      for (std::int64_t i = __shfl_sync(all_lanes, first_word, lane) + 1 + warp::lane(); i < end; i += 32) {
        simt::atomic_store(&inner_runs[i], UINT32_MAX);
      }
    }
  }

 private:
  __device__ static const std::uint32_t* staged_words(const scan_warp_tile<Items>& warp_tile, int offset) {
    return reinterpret_cast<const std::uint32_t*>(warp_tile.buffer + offset);
  }
};

inline constexpr int head_flag_threads = 256, head_flag_loads = 8;

// The maximum of end_of(i) over this block's share of [0, count), where it is block `block` of `blocks`. All threads
// get the result.
template <class EndOf>
__device__ std::int64_t last_end_in_block(EndOf end_of, std::int64_t count, unsigned block, unsigned blocks) {
  auto& of_warps = simt::shared<std::int64_t[head_flag_threads / 32]>();
  std::int64_t last = 0;
#pragma unroll head_flag_loads
  for (std::int64_t i = block * head_flag_threads + threadIdx.x; i < count; i += blocks * head_flag_threads)
    last = larger(last, end_of(i));
  last = warp::reduce_max(last);
  if (warp::lane() == 0) of_warps[warp::index()] = last;
  __syncthreads();
  return warp::reduce_max(of_warps[warp::lane() % (head_flag_threads / 32)]);
}

template <class Segments>
__device__ std::int64_t last_end_in_block(Segments& segments, unsigned block, unsigned blocks) {
  const auto end_of = [&](std::int64_t i) {
    const segment each = segments[i];
    return each.size() > 0 ? each.end : 0;
  };
  return last_end_in_block(end_of, segments.count.read(), block, blocks);
}

inline namespace LOCKSTEP_DETAIL_BUILD {

// The scan and the clearing both stop where the last segment ends, so their time does not depend on the capacity.
template <class Segments>
__global__ void __launch_bounds__(head_flag_threads) find_last_ends_kernel(Segments segments, std::int64_t* last_ends) {
  simt::let_next_kernel_start();
  const std::int64_t last = last_end_in_block(segments, blockIdx.x, gridDim.x);
  if (threadIdx.x == 0) last_ends[blockIdx.x] = last;
}

// If find_last_ends_kernel did not run, each block reads all the segments itself.
template <int Items, class Segments>
__global__ void __launch_bounds__(head_flag_threads)
    clear_head_flags_kernel(Segments segments, const std::int64_t* last_ends, int last_ends_count,
                            head_flag_bitmap<Items> flags, std::int64_t* extent) {
  simt::wait_for_previous_kernel();
  simt::let_next_kernel_start();
  const std::int64_t last = last_ends_count > 0
                                ? last_end_in_block([&](std::int64_t i) { return last_ends[i]; }, last_ends_count, 0, 1)
                                : last_end_in_block(segments, 0, 1);
  const std::int64_t thread = blockIdx.x * head_flag_threads + threadIdx.x, threads = gridDim.x * head_flag_threads;
  if (thread == 0) *extent = last;
  const std::int64_t warp_tiles = flags.warp_tiles_for(last);
  clear_sectors<std::int64_t>(flags.of_runs, warp_tiles * 32 * sizeof(std::uint64_t), thread, threads);
  clear_sectors<std::int64_t>(flags.inner_runs, warp_tiles * sizeof(std::uint32_t), thread, threads);
}

template <int Items, class Segments>
__global__ void __launch_bounds__(head_flag_threads)
    set_head_flags_kernel(Segments segments, head_flag_bitmap<Items> flags) {
  simt::wait_for_previous_kernel();
  const std::int64_t count = segments.count.read();
  for (std::int64_t first = blockIdx.x * head_flag_threads + warp::index() * 32; first < count;
       first += gridDim.x * head_flag_threads) {
    flags.flag_segment(first + warp::lane() < count ? segments[first + warp::lane()] : segment{});
  }
}

// The preparation of a scan over segments. It gives the scan its head flags, and a deferred count: the end of the last
// segment.
template <int Items, class Segments>
class head_flag_builder {
 public:
  head_flag_builder(const Segments& segments, int multiprocessors)
      : segments_(segments), max_blocks_(8 * multiprocessors) {
    const std::int64_t count = segments.count.capacity;
    if (count > head_flag_threads * head_flag_loads)
      last_ends_count_ = blocks_for(count, head_flag_threads * head_flag_loads);
  }

  [[nodiscard]] std::size_t scratch_bytes() const { return tables(nullptr).bytes; }

  template <class Job>
  status launch(unsigned char* scratch, Job& job, item_count<>& count, cudaStream_t stream) const {
    const placed_tables at = tables(scratch);
    job.bounds = at.flags, count.source = at.extent;
    simt::launch_config config{.grid = static_cast<unsigned>(last_ends_count_),
                               .block = head_flag_threads,
                               .shared_bytes = head_flag_threads / 32 * sizeof(std::int64_t),
                               .stream = stream};
    if (last_ends_count_ > 0) {
      LOCKSTEP_DETAIL_TRY(simt::launch(find_last_ends_kernel<Segments>, config, segments_, at.last_ends));
      config.dependent = true;
    }
    config.grid = smaller(blocks_for(at.flags.warp_tiles_for(segments_.capacity), 64), max_blocks_ / 4);
    LOCKSTEP_DETAIL_TRY(simt::launch(clear_head_flags_kernel<Items, Segments>, config, segments_, at.last_ends,
                                     last_ends_count_, at.flags, at.extent));
    config.grid = blocks_for(segments_.count.capacity, head_flag_threads), config.dependent = true;
    return simt::launch(set_head_flags_kernel<Items, Segments>, config, segments_, at.flags);
  }

 private:
  struct placed_tables {
    std::int64_t *extent = nullptr, *last_ends = nullptr;
    head_flag_bitmap<Items> flags;
    std::size_t bytes = 0;
  };

  placed_tables tables(unsigned char* scratch) const {
    placed_tables at;
    const auto warp_tiles = static_cast<std::size_t>(at.flags.warp_tiles_for(segments_.capacity));
    scratch_layout layout{scratch};
    layout.take(at.extent, 1), layout.take(at.last_ends, last_ends_count_);
    layout.take(at.flags.of_runs, 32 * warp_tiles), layout.take(at.flags.inner_runs, warp_tiles);
    at.bytes = layout.used;
    return at;
  }

  [[nodiscard]] int blocks_for(std::int64_t count, int for_each_block) const {
    return static_cast<int>(
        larger<std::int64_t>(smaller<std::int64_t>(divide_up<std::int64_t>(count, for_each_block), max_blocks_), 1));
  }

  Segments segments_;
  int max_blocks_, last_ends_count_ = 0;
};

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
