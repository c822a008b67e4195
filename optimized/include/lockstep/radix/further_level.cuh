// The further level of a bucket that is too large for a block. The block that finds such a bucket runs it alone, so
// other sorts pay for no launch.
//
// Like any level, it writes sorted tiles, and each of its buckets is one run in each tile. But its tiles are sorted by
// whole keys. So a binary search finds a splitter's offset in a tile, and their sum is its exact rank. That lets the
// block choose splitters whose buckets all fit, and no level ever follows this one.
#pragma once

#include <cstdint>

#include <lockstep/block/load_store.cuh>
#include <lockstep/block/radix_sort.cuh>
#include <lockstep/grid/sample.cuh>
#include <lockstep/radix/gather_runs.cuh>

namespace lockstep::detail {

template <class Job>
class further_level {
  using radix_key = typename Job::radix_key;
  using columns = typename Job::columns;

  // Equal keys are ordered by their position among the tiles, which is stable, and splits them like any others.
  struct splitter {
    radix_key key;
    std::uint32_t position;

    __device__ bool operator<(const splitter& other) const {
      return key < other.key || (key == other.key && position < other.position);
    }
  };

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
  // it is the last, it fills at least half a block. Quickselect finds such a splitter, in an expected number of tries
  // that is logarithmic in the number of tiles. It ends with a barrier.
  __device__ __forceinline__ std::uint32_t next_bucket(std::uint32_t done) const {
    const splitter low = done == 0 ? splitter{} : shared_.high;
    splitter high{static_cast<radix_key>(~radix_key{0}), size_}, too_low = low, too_high = high;
    std::uint32_t size = size_ - done, seed = done;
    for (bool fits = size <= tile(); !fits; fits = size <= tile() && 2 * size >= tile()) {
      high = draw_between(too_low, too_high, seed);
      size = rank_of(high) - done;
      if (size > tile()) {
        too_high = high;
      } else {
        too_low = high;
      }
    }
    __syncthreads();
    if (block::thread() == 0) shared_.low = low, shared_.high = high;
    __syncthreads();
    return size;
  }

  // Called by the whole block, to gather the current bucket. It contains barriers.
  template <class Rows>
  __device__ __forceinline__ void map_runs(const run_map& map, const Rows& mine) const {
    const auto bounds_from = [&](std::uint32_t first) {
      const std::uint32_t number = first + threadIdx.x;
      if (number >= tile_count()) return run_bounds<1>{};
      return run_bounds<1>{{offset_of(shared_.low, number)}, {offset_of(shared_.high, number)}};
    };
    map.build(run_list{0, tile_count(), 0, 0, 0, 0}, bounds_from(0), bounds_from, 0, mine, tile(), scan_);
  }

 private:
  [[nodiscard]] __device__ std::uint32_t tile() const { return job_.shape.bucket; }
  [[nodiscard]] __device__ std::uint32_t tile_count() const { return divide_up(size_, tile()); }
  [[nodiscard]] __device__ splitter at(std::uint32_t position) const {
    return {job_.key_of(tiles_.keys[position]), position};
  }

  // Every thread draws an item, until one of them lies between the limits. It contains a barrier.
  __device__ __forceinline__ splitter draw_between(const splitter& low, const splitter& high,
                                                   std::uint32_t& seed) const {
    for (bool is_between = false; !is_between; seed += blockDim.x) {
      const splitter own = at(hash_below(seed + threadIdx.x, size_));
      is_between = low < own && own < high;
      if (is_between) atomicExch(&shared_.drawn, own.position);
      is_between = block::any(is_between);
    }
    return at(shared_.drawn);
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
