// Ordering one tile by a digit, stably. The items stay where they are in shared memory: what gets sorted is a 32-bit
// entry for each, its digit above its position. So one piece of code ranks any key, for any value, at any tile size,
// and a tile is in stable order exactly when its entries rise.
#pragma once

#include <cstdint>

#include <lockstep/common/block.cuh>
#include <lockstep/sort/digits.cuh>
#include <lockstep/sort/policy.cuh>

namespace lockstep::detail {

inline constexpr int position_bits = 32 - digit_bits;

__device__ inline unsigned digit_of_entry(std::uint32_t entry) { return entry >> position_bits; }
__device__ inline unsigned position_of_entry(std::uint32_t entry) { return entry % (1U << position_bits); }

template <int Threads>
struct ranking_storage {
  // Each warp's count of each digit, and then the next place for it.
  alignas(16) std::uint32_t counter[Threads / 32][digit_values];
  std::uint32_t warp_totals[digit_values / 32];
  // The count and digit of the commonest one, if it is common enough to clog an atomic; otherwise 0.
  std::uint32_t commonest;
};

// Thread d of the first 256 owns digit d.
__device__ inline bool owns_digit() { return threadIdx.x < digit_values; }

// The sum of the lower digits' values. The whole block calls it, and it holds a barrier.
template <class T>
__device__ T sum_of_lower_digits(T value, T (&warp_totals)[digit_values / 32]) {
  T sum = value;
  if (owns_digit()) {
    sum = warp::inclusive_sum(value);
    if (warp::lane() == 31) warp_totals[warp::index()] = sum;
  }
  __syncthreads();
  if (owns_digit()) {
#pragma unroll
    for (int lower = 0; lower < digit_values / 32 - 1; ++lower) sum += lower < warp::index() ? warp_totals[lower] : 0;
  }
  return sum - value;
}

// `DigitAt` takes a position in the tile to its digit. Each warp has a stretch of the tile, and walks it in rows of 32.
template <int Threads, sort_ranking Method, class DigitAt>
class tile_ranking {
  static constexpr int warps = Threads / 32;

 public:
  __device__ tile_ranking(ranking_storage<Threads>& shared, std::uint32_t* entries, int size, DigitAt digit_at)
      : shared_(shared), counter_(shared.counter[warp::index()]), entries_(entries), size_(size), digit_at_(digit_at) {
    const int stretch = (size + Threads - 1) / Threads * 32;
    begin_ = smaller(warp::index() * stretch, size);
    end_ = smaller(begin_ + stretch, size);
  }

  // Step 1. Returns how many items have this thread's digit. It holds a barrier.
  __device__ std::uint32_t count() {
    reinterpret_cast<uint4*>(counter_)[warp::lane()] = reinterpret_cast<uint4*>(counter_)[warp::lane() + 32] = uint4{};
    if (threadIdx.x == 0) shared_.commonest = 0;
    __syncwarp();
    for_each_row([&](unsigned digit, unsigned /*position*/, bool valid) {
      if (valid) atomicAdd(&counter_[digit], 1U);
    });
    __syncthreads();
    std::uint32_t total = 0;
    if (owns_digit()) {
#pragma unroll
      for (int warp = 0; warp < warps; ++warp) total += shared_.counter[warp][threadIdx.x];
      if (total * 8 > static_cast<unsigned>(size_)) atomicMax(&shared_.commonest, total << digit_bits | threadIdx.x);
    }
    return total;
  }

  // Step 2. Returns where this thread's digit starts in the ordered tile. It ends with a barrier.
  __device__ std::uint32_t lay_out(std::uint32_t total) {
    const std::uint32_t start = sum_of_lower_digits(total, shared_.warp_totals);
    if (owns_digit()) {
      std::uint32_t next = start;
#pragma unroll
      for (int warp = 0; warp < warps; ++warp) {
        const std::uint32_t count = shared_.counter[warp][threadIdx.x];
        shared_.counter[warp][threadIdx.x] = next;
        next += count;
      }
    }
    __syncthreads();
    return start;
  }

  // After step 2.
  [[nodiscard]] __device__ bool has_one_digit() const {
    return shared_.commonest >> digit_bits == static_cast<unsigned>(size_);
  }

  // Step 3. Writes the entries. The block must then pass a barrier, and look for any that is_misplaced().
  __device__ void place() {
    const unsigned below = (1U << warp::lane()) - 1;
    const auto put = [&](std::uint32_t at, unsigned digit, unsigned position) {
      entries_[at] = digit << position_bits | position;
    };

    if constexpr (Method == sort_ranking::ballot) {
      for_each_row([&](unsigned digit, unsigned position, bool valid) {
        unsigned peers = __ballot_sync(all_lanes, valid);
#pragma unroll
        for (unsigned bit = 1; bit < digit_values; bit *= 2) {
          const unsigned ones = __ballot_sync(all_lanes, (digit & bit) != 0);
          peers &= (digit & bit) != 0 ? ones : ~ones;
        }
        std::uint32_t first = 0;
        if (valid && (peers & below) == 0) first = atomicAdd(&counter_[digit], static_cast<unsigned>(__popc(peers)));
        first = __shfl_sync(all_lanes, first, __ffs(static_cast<int>(peers)) - 1);
        if (valid) put(first + __popc(peers & below), digit, position);
        __syncwarp();
      });
    } else if (shared_.commonest == 0) {
      for_each_row([&](unsigned digit, unsigned position, bool valid) {
        if (valid) put(atomicAdd(&counter_[digit], 1U), digit, position);
        __syncwarp();
      });
    } else {
      // Lanes that add to one counter are served one at a time, so the commonest digit is counted by a ballot.
      const unsigned common = shared_.commonest % digit_values;
      std::uint32_t next_common = counter_[common];
      for_each_row([&](unsigned digit, unsigned position, bool valid) {
        const unsigned peers = __ballot_sync(all_lanes, valid && digit == common);
        std::uint32_t at = next_common + __popc(peers & below);
        next_common += __popc(peers);
        if (valid && digit != common) at = atomicAdd(&counter_[digit], 1U);
        if (valid) put(at, digit, position);
        __syncwarp();
      });
    }
  }

  // The word before the entries holds 0.
  [[nodiscard]] __device__ bool is_misplaced(unsigned at) const {
    return Method != sort_ranking::ballot && (entries_ - 1)[at] > entries_[at];
  }

  // Runs use(), which calls is_misplaced() on every entry and returns whether any was, until none is. Only the lanes
  // of one atomic can be out of order, so at most 32 rounds of swapping neighbours mend that. It ends with a barrier.
  template <class Use>
  __device__ void with_stable_order(Use use) {
    while (__syncthreads_or(use()) != 0) {
      for (int round = 0, quiet = 0; quiet < 2; ++round) {
        bool swapped = false;
#pragma unroll 1
        for (int i = 2 * static_cast<int>(threadIdx.x) + round % 2; i + 1 < size_; i += 2 * Threads) {
          const std::uint32_t first = entries_[i], second = entries_[i + 1];
          if (first > second) entries_[i] = second, entries_[i + 1] = first, swapped = true;
        }
        quiet = __syncthreads_or(swapped) != 0 ? 0 : quiet + 1;
      }
    }
  }

 private:
  // All lanes call visit(digit, position, valid) together. A batch's digits are read ahead of its atomics.
  template <class Visit>
  __device__ void for_each_row(Visit visit) {
    constexpr int batch = 4;
    int row = begin_;
#pragma unroll 1
    for (; row + batch * 32 <= end_; row += batch * 32) {
      unsigned digit[batch];
#pragma unroll
      for (int k = 0; k < batch; ++k) digit[k] = digit_at_(row + k * 32 + warp::lane());
#pragma unroll
      for (int k = 0; k < batch; ++k) visit(digit[k], row + k * 32 + warp::lane(), true);
    }
#pragma unroll 1
    for (; row < end_; row += 32) {
      const int position = row + warp::lane();
      visit(position < end_ ? digit_at_(position) : 0, position, position < end_);
    }
  }

  ranking_storage<Threads>& shared_;
  std::uint32_t* counter_;
  std::uint32_t* entries_;
  int size_, begin_, end_;
  DigitAt digit_at_;
};

}  // namespace lockstep::detail
