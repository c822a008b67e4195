// Finds a few items of a long bucket among its runs. A block scans the runs' lengths, some thousands at a time, and
// finds each item by a binary search in the sums.
#pragma once

#include <cstdint>

#include <lockstep/radix/gather_runs.cuh>

namespace lockstep::detail {

class run_index {
  static constexpr int per_thread = tuning::max_samples / tuning::splitter_threads;
  static_assert(per_thread == 8, "a thread stores its runs as three vectors");

 public:
  struct found {
    std::uint32_t run;      // counted from the list's first
    std::uint32_t in_run;   // the item's index in that run
    std::uint32_t in_tile;  // and in that run's tile
  };

  // Both arrays are in shared memory, aligned to 16 bytes, and have `capacity` elements. That is a multiple of 8, and
  // at most tuning::max_samples.
  __device__ run_index(const run_list& runs, std::uint32_t* positions, std::uint16_t* offsets, int capacity)
      : runs_(runs), positions_(positions), offsets_(offsets), capacity_(capacity) {}

  // Called by the whole block. Moves on to the next runs, and returns whether there are any. It contains barriers.
  __device__ __forceinline__ bool advance(const offset_table& table, block::scan_storage& scan) {
    first_ += count_;
    count_ = smaller(runs_.end_tile - runs_.first_tile - first_, capacity_);
    if (count_ == 0) return false;
    run_list part = runs_;
    part.end_tile = runs_.first_tile + first_ + count_;
    const auto bounds = tabled_bounds<per_thread, offset_order::by_bucket>{part, table}(first_);
    block::exclusive_sum sum(scan);
    sum.supply(bounds.items());
    __syncthreads();

    begin_ = end_;
    end_ += sum.total(block::warps());
    std::uint32_t position[per_thread]{begin_ + sum.prefix(block::warps())}, pair[per_thread / 2];
#pragma unroll
    for (int i = 1; i < per_thread; ++i) position[i] = position[i - 1] + bounds.end[i - 1] - bounds.begin[i - 1];
#pragma unroll
    for (int i = 0; i < per_thread; i += 2) pair[i / 2] = bounds.begin[i + 1] << 16 | bounds.begin[i];
    if (per_thread * threadIdx.x < count_) {
      reinterpret_cast<uint4*>(positions_)[2 * threadIdx.x] = {position[0], position[1], position[2], position[3]};
      reinterpret_cast<uint4*>(positions_)[2 * threadIdx.x + 1] = {position[4], position[5], position[6], position[7]};
      reinterpret_cast<uint4*>(offsets_)[threadIdx.x] = {pair[0], pair[1], pair[2], pair[3]};
    }
    __syncthreads();
    return true;
  }

  // The current runs hold the bucket's positions [begin, end).
  [[nodiscard]] __device__ std::uint32_t begin() const { return begin_; }
  [[nodiscard]] __device__ std::uint32_t end() const { return end_; }

  // An empty run has the position of the one after it, so the last run that starts early enough is the right one.
  [[nodiscard]] __device__ __forceinline__ found find(std::uint32_t position) const {
    std::uint32_t run = 0;
#pragma unroll 4
    for (std::uint32_t step = tuning::max_samples / 2; step > 0; step /= 2) {
      if (run + step < count_ && positions_[run + step] <= position) run += step;
    }
    const std::uint32_t in_run = position - positions_[run];
    return {first_ + run, in_run, offsets_[run] + in_run};
  }

 private:
  const run_list& runs_;
  std::uint32_t* positions_;
  std::uint16_t* offsets_;
  std::uint32_t capacity_;
  std::uint32_t first_ = 0, count_ = 0, begin_ = 0, end_ = 0;
};

}  // namespace lockstep::detail
