// Where segments and rows start, as the bounds of a restarting scan (scan/restarting.cuh).
//
// A scan walks the items in the order of memory, and segments may come in any order. So kernels that run before it mark
// them in a bitmap. It has two levels, which leaves a long segment one word to set for each of the scan's stretches.
#pragma once

#include <cstddef>
#include <cstdint>

#include <lockstep/call/scratch.cuh>
#include <lockstep/call/segments.cuh>
#include <lockstep/scan/restarting.cuh>

namespace lockstep::detail {

// Rows need no marks in memory. The stride is at least the length, and at least 1.
template <int Items>
struct row_bounds {
  static constexpr int bytes = 0;
  static constexpr bool has_gaps = true;
  std::int64_t length, stride;

  __device__ static void prefetch(std::int64_t /*first*/, int /*size*/) {}
  __device__ static void fetch(const scan_stretch<Items>& /*stretch*/, copy_batches& /*copies*/, int /*offset*/) {}

  [[nodiscard]] __device__ item_marks starts(const scan_stretch<Items>& stretch, int offset) const {
    item_marks marks = ~covered(stretch, offset);
    for_each_row(stretch, [&](std::int64_t begin) { marks |= begin >= 0 ? item_marks{1} << begin : 0; });
    return marks;
  }

  [[nodiscard]] __device__ item_marks covered(const scan_stretch<Items>& stretch, int /*offset*/) const {
    if (length == stride) return ~item_marks{0};
    const auto below = [](std::int64_t end) {
      return end <= 0 ? 0 : marks_below(static_cast<int>(smaller<std::int64_t>(end, Items)));
    };
    item_marks marks = 0;
    for_each_row(stretch, [&](std::int64_t begin) { marks |= below(begin + length) & ~below(begin); });
    return marks;
  }

 private:
  // Calls visit(where it begins, from this thread's first item) for each row that may have one of its items.
  template <class Visit>
  __device__ void for_each_row(const scan_stretch<Items>& stretch, Visit visit) const {
#pragma unroll 1
    for (std::int64_t begin = -((stretch.first + stretch.own_first()) % stride); begin < Items; begin += stride)
      visit(begin);
  }
};

// A run is one thread's items.
template <int Items>
struct segment_marks {
  static_assert(Items <= 32, "lockstep: a scan over segments has at most 32 items for each thread");
  static constexpr int stretch_items = 32 * Items, run_vectors = 32 * sizeof(std::uint64_t) / sizeof(uint4);
  static constexpr int bytes = (run_vectors + 1) * sizeof(uint4);
  static constexpr bool has_gaps = true;

  // For each run, the items in a segment. The upper half marks those that begin one.
  std::uint64_t* of_runs = nullptr;
  // A bit for each run, and so a word for each stretch: all of the run is inside one segment.
  std::uint32_t* inner_runs = nullptr;

  __host__ __device__ static std::int64_t stretches_for(std::int64_t items) {
    return divide_up<std::int64_t>(items, stretch_items);
  }

  __device__ void prefetch(std::int64_t first, int size) const {
    prefetch_items(of_runs, first / Items, divide_up(size, Items), 32);
    if (threadIdx.x == 0) prefetch_line(inner_runs + first / stretch_items);
  }

  __device__ void fetch(const scan_stretch<Items>& stretch, copy_batches& copies, int offset) const {
    auto* staged = reinterpret_cast<uint4*>(stretch.buffer + offset);
    const std::int64_t index = stretch.first / stretch_items;
    copies.start<1>(staged, reinterpret_cast<const uint4*>(of_runs) + index * run_vectors, run_vectors);
    copies.start<1>(staged + run_vectors, reinterpret_cast<const uint4*>(inner_runs) + index / 4, 1);
  }

  [[nodiscard]] __device__ item_marks starts(const scan_stretch<Items>& stretch, int offset) const {
    return staged_words(stretch, offset)[2 * warp::lane() + 1] | ~covered(stretch, offset);
  }

  [[nodiscard]] __device__ item_marks covered(const scan_stretch<Items>& stretch, int offset) const {
    const std::uint32_t* words = staged_words(stretch, offset);
    const std::uint32_t inner = words[4 * run_vectors + stretch.first / stretch_items % 4];
    return (inner >> warp::lane() & 1) != 0 ? UINT32_MAX : words[2 * warp::lane()];
  }

  // By a warp, with a segment for each lane.
  __device__ void mark(const segment& own) const {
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
  __device__ static const std::uint32_t* staged_words(const scan_stretch<Items>& stretch, int offset) {
    return reinterpret_cast<const std::uint32_t*>(stretch.buffer + offset);
  }
};

inline constexpr int marking_threads = 256, marking_loads = 8;

// The largest end_of(i) for this block's share of [0, count), if it is number `block` of `blocks`. All threads get it.
template <class EndOf>
__device__ std::int64_t last_end_in_block(EndOf end_of, std::int64_t count, unsigned block, unsigned blocks) {
  auto& of_warps = simt::shared<std::int64_t[marking_threads / 32]>();
  std::int64_t last = 0;
#pragma unroll marking_loads
  for (std::int64_t i = block * marking_threads + threadIdx.x; i < count; i += blocks * marking_threads)
    last = larger(last, end_of(i));
  last = warp::largest(last);
  if (warp::lane() == 0) of_warps[warp::index()] = last;
  __syncthreads();
  return warp::largest(of_warps[warp::lane() % (marking_threads / 32)]);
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

// The scan, and the clearing of marks, stop where the last segment ends. So their time does not follow the capacity.
template <class Segments>
__global__ void __launch_bounds__(marking_threads) find_last_ends_kernel(Segments segments, std::int64_t* last_ends) {
  simt::let_next_kernel_start();
  const std::int64_t last = last_end_in_block(segments, blockIdx.x, gridDim.x);
  if (threadIdx.x == 0) last_ends[blockIdx.x] = last;
}

// Without `last_ends` from the kernel above, each block reads all the segments.
template <int Items, class Segments>
__global__ void __launch_bounds__(marking_threads)
    clear_marks_kernel(Segments segments, const std::int64_t* last_ends, int last_ends_count,
                       segment_marks<Items> marks, std::int64_t* extent) {
  simt::wait_for_previous_kernel();
  simt::let_next_kernel_start();
  const std::int64_t last = last_ends_count > 0
                                ? last_end_in_block([&](std::int64_t i) { return last_ends[i]; }, last_ends_count, 0, 1)
                                : last_end_in_block(segments, 0, 1);
  const std::int64_t thread = blockIdx.x * marking_threads + threadIdx.x, threads = gridDim.x * marking_threads;
  if (thread == 0) *extent = last;
  const std::int64_t stretches = marks.stretches_for(last);
  clear_sectors<std::int64_t>(marks.of_runs, stretches * 32 * sizeof(std::uint64_t), thread, threads);
  clear_sectors<std::int64_t>(marks.inner_runs, stretches * sizeof(std::uint32_t), thread, threads);
}

template <int Items, class Segments>
__global__ void __launch_bounds__(marking_threads) mark_segments_kernel(Segments segments, segment_marks<Items> marks) {
  simt::wait_for_previous_kernel();
  const std::int64_t count = segments.count.read();
  for (std::int64_t first = blockIdx.x * marking_threads + warp::index() * 32; first < count;
       first += gridDim.x * marking_threads) {
    marks.mark(first + warp::lane() < count ? segments[first + warp::lane()] : segment{});
  }
}

// What runs before a scan over segments. It gives the scan its marks, and its count: the end of the last segment.
template <int Items, class Segments>
class segment_marker {
 public:
  segment_marker(const Segments& segments, int multiprocessors)
      : segments_(segments), most_blocks_(8 * multiprocessors) {
    const std::int64_t count = segments.count.capacity;
    if (count > marking_threads * marking_loads) last_ends_count_ = blocks_for(count, marking_threads * marking_loads);
  }

  [[nodiscard]] std::size_t scratch_bytes() const { return tables(nullptr).bytes; }

  template <class Job>
  status launch(unsigned char* scratch, Job& job, item_count<>& count, cudaStream_t stream) const {
    const placed_tables at = tables(scratch);
    job.bounds = at.marks, count.source = at.extent;
    simt::launch_config config{.grid = static_cast<unsigned>(last_ends_count_),
                               .block = marking_threads,
                               .shared_bytes = marking_threads / 32 * sizeof(std::int64_t),
                               .stream = stream};
    if (last_ends_count_ > 0) {
      LOCKSTEP_DETAIL_TRY(simt::launch(find_last_ends_kernel<Segments>, config, segments_, at.last_ends));
      config.dependent = true;
    }
    config.grid = smaller(blocks_for(at.marks.stretches_for(segments_.capacity), 64), most_blocks_ / 4);
    LOCKSTEP_DETAIL_TRY(simt::launch(clear_marks_kernel<Items, Segments>, config, segments_, at.last_ends,
                                     last_ends_count_, at.marks, at.extent));
    config.grid = blocks_for(segments_.count.capacity, marking_threads), config.dependent = true;
    return simt::launch(mark_segments_kernel<Items, Segments>, config, segments_, at.marks);
  }

 private:
  struct placed_tables {
    std::int64_t *extent = nullptr, *last_ends = nullptr;
    segment_marks<Items> marks;
    std::size_t bytes = 0;
  };

  placed_tables tables(unsigned char* scratch) const {
    placed_tables at;
    const auto stretches = static_cast<std::size_t>(at.marks.stretches_for(segments_.capacity));
    scratch_cutter cutter{scratch};
    cutter.take(at.extent, 1), cutter.take(at.last_ends, last_ends_count_);
    cutter.take(at.marks.of_runs, 32 * stretches), cutter.take(at.marks.inner_runs, stretches);
    at.bytes = cutter.used;
    return at;
  }

  [[nodiscard]] int blocks_for(std::int64_t count, int for_each_block) const {
    return static_cast<int>(
        larger<std::int64_t>(smaller<std::int64_t>(divide_up<std::int64_t>(count, for_each_block), most_blocks_), 1));
  }

  Segments segments_;
  int most_blocks_, last_ends_count_ = 0;
};

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
