// The further level of a bucket that is too large for a block. The block that finds such a bucket runs it alone, so
// other sorts pay for no launch.
//
// Like any level, it writes sorted tiles, and each of its buckets is one run in each tile. But its tiles are sorted by
// whole keys. So a binary search finds a splitter's offset in a tile, and their sum is its exact rank. That lets the
// block choose splitters whose buckets all fit, and no level ever follows this one.
//
// Each thread searches one tile, so the time is about linear in the bucket's size up to as many tiles as the block has
// threads. Beyond that it is quadratic, but the random sample seldom leaves a bucket of more than two tiles.
//
// Overlapping segments may overwrite the tiles meanwhile. The loops must then still end, and the loads stay in range.
#pragma once

#include <cstdint>

#include <lockstep/block/load_store.cuh>
#include <lockstep/block/radix_sort.cuh>
#include <lockstep/common/positioned_key.cuh>
#include <lockstep/grid/sample.cuh>
#include <lockstep/radix/gather_runs.cuh>

namespace lockstep::detail {

template <class Job>
class further_level {
  using radix_key = typename Job::radix_key;
  using columns = typename Job::columns;
  using splitter = positioned_key<radix_key>;  // the position is that among all tiles

 public:
  struct storage {
    splitter low, high;  // the current bucket has the items from `low`, and before `high`
    std::uint32_t drawn;
  };

  // `tiles` has `size` items, sorted in tiles of as many as a block holds.
  __device__ further_level(const Job& job, columns tiles, std::uint32_t size, storage& shared,
                           block::scan_storage& scan)
      : job_(job), tiles_(tiles), size_(size), shared_(shared), scan_(scan) {}

  // Called by the whole block. Moves on to the bucket that follows the first `done` items, and returns its size. Unless
  // it is the last, it fills at least half a block. It ends with a barrier.
  __device__ __forceinline__ std::uint32_t next_bucket(std::uint32_t done) const {
    const splitter low = done == 0 ? splitter{} : shared_.high;
    splitter high{size_, ~radix_key{0}};
    const std::uint32_t size = size_ - done > tile() ? select(low, high, done) : size_ - done;
    __syncthreads();
    if (block::thread() == 0) shared_.low = low, shared_.high = high;
    __syncthreads();
    return size;
  }

  // Called by the whole block. Gathers the current bucket into `staged`, in this thread's rows. It contains barriers.
  template <class Rows, class Staged>
  __device__ __forceinline__ void gather(const run_map& map, const Rows& mine, const Staged& staged) const {
    const auto bounds_from = [&](std::uint32_t first) {
      const std::uint32_t number = first + threadIdx.x;
      if (number >= tile_count()) return run_bounds<1>{};
      return run_bounds<1>{{offset_of(shared_.low, number)}, {offset_of(shared_.high, number)}};
    };
    map.build(run_list{0, tile_count(), 0, 0, 0, 0}, bounds_from(0), bounds_from, 0, mine, tile(), scan_);
    const Staged own = staged.from(mine.position(0));
    block::item_loads loads;
    map.for_each_source(
        mine, [&](int row, std::uint32_t source) { loads.start(own, 32 * row, tiles_, smaller(source, size_ - 1)); });
    loads.wait();
  }

 private:
  [[nodiscard]] __device__ std::uint32_t tile() const { return job_.shape.bucket; }
  [[nodiscard]] __device__ std::uint32_t tile_count() const { return divide_up(size_, tile()); }
  [[nodiscard]] __device__ splitter at(std::uint32_t position) const {
    return {position, job_.key_of(tiles_.keys[position])};
  }

  // Quickselect. Lowers `high` to a splitter that has between half a block and a whole one more than `done` items
  // before it, and returns how many more. The threads draw the items in a shuffled order, and try those that lie
  // between the splitters found too low and too high. The expected number of tries is logarithmic in the number of
  // tiles.
  __device__ __forceinline__ std::uint32_t select(splitter too_low, splitter& high, std::uint32_t done) const {
    const int bits = bit_width(size_ - 1);
#pragma unroll 1
    for (std::uint64_t first = 0; first >> bits == 0; first += blockDim.x) {
      const std::uint32_t position = shuffled(static_cast<std::uint32_t>(first) + threadIdx.x + done, bits);
      const splitter own = at(smaller(position, size_ - 1));
      for (bool is_untried = position < size_;;) {
        const bool is_between = is_untried && too_low < own && own < high;
        if (is_between) atomicExch(&shared_.drawn, position);
        if (!block::any(is_between)) break;
        const splitter tried = at(shared_.drawn);
        is_untried &= tried.position != position;
        const std::uint32_t size = rank_of(tried) - done;
        if (size < tile() / 2) {
          too_low = tried;
        } else {
          high = tried;
          if (size <= tile()) return size;
        }
      }
    }
    return tile();  // only if the tiles were overwritten
  }

  // The number of items before a splitter. It contains a barrier.
  [[nodiscard]] __device__ __forceinline__ std::uint32_t rank_of(const splitter& given) const {
    std::uint32_t own = 0;
#pragma unroll 1
    for (std::uint32_t number = threadIdx.x; number < tile_count(); number += blockDim.x)
      own += offset_of(given, number);
    block::exclusive_sum sum(scan_);
    sum.supply(own);
    __syncthreads();
    return sum.total(block::warps());
  }

  // The same for one tile.
  [[nodiscard]] __device__ __forceinline__ std::uint32_t offset_of(const splitter& given, std::uint32_t number) const {
    const std::uint32_t first = number * tile();
    std::uint32_t before = 0, end = smaller(size_ - first, tile());
#pragma unroll 1
    while (before < end) {
      const std::uint32_t middle = (before + end) / 2;
      if (at(first + middle) < given) {
        before = middle + 1;
      } else {
        end = middle;
      }
    }
    return before;
  }

  const Job& job_;
  columns tiles_;
  std::uint32_t size_;
  storage& shared_;
  block::scan_storage& scan_;
};

}  // namespace lockstep::detail
