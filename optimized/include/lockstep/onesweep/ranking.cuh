// Onesweep's ranking: a stable counting sort of one tile's entries (entries.cuh) by one digit, in shared memory.
#pragma once

#include <cstdint>

#include <lockstep/common/block.cuh>
#include <lockstep/onesweep/entries.cuh>
#include <lockstep/radix/key_bits.cuh>
#include <lockstep/radix/tuning.cuh>
#include <lockstep/sort/policy.cuh>

namespace lockstep::detail {

// Thread d of the first 256 owns digit d.
__device__ inline bool owns_digit() { return threadIdx.x < digit_values; }

// The block's last warps do the ranking. In a large block they exclude the first 256 threads, which do the look-back
// meanwhile.
template <int Threads>
inline constexpr int ranking_warps = (Threads >= 2 * digit_values ? Threads - digit_values : Threads) / 32;

// The part of a tile that this warp loads and ranks, in rows of 32.
template <int Threads>
struct ranking_warp_tile {
  int number, begin, end;

  // Called by whole warps. The shuffle tells the compiler that the bounds are warp-uniform.
  __device__ explicit ranking_warp_tile(int size)
      : number(__shfl_sync(all_lanes, warp::index(), 0) - (Threads / 32 - ranking_warps<Threads>)) {
    const int length = divide_up(size, 32 * ranking_warps<Threads>) * 32;
    begin = smaller(number * length, size);
    end = smaller(begin + length, size);
  }

  [[nodiscard]] __device__ bool exists() const { return number >= 0; }
};

template <int Threads>
struct ranking_storage {
  // Each warp's count of each digit, and later the next rank for that digit.
  alignas(16) std::uint32_t counters[ranking_warps<Threads>][digit_values];
  std::uint32_t warp_totals[digit_values / 32];
  bool has_one_digit;
};

// Called by the whole block, where thread d passes the value for digit d. It contains a barrier.
template <class T>
__device__ T exclusive_sum_over_digits(T value, T (&warp_totals)[digit_values / 32]) {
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

// Ranks a tile in three steps. Each warp reads only its own warp tile of the items.
template <int Threads, sort_ranking Method, class Entries, bool IsSkewed = false>
class tile_ranking {
  static constexpr int warps = ranking_warps<Threads>;

 public:
  // `ordered` has room for `size` entries, and for one before them.
  __device__ tile_ranking(ranking_storage<Threads>& shared, tile_entry* ordered, int size, Entries kind)
      : shared_(shared), mine_(size), ordered_(ordered), size_(size), kind_(kind) {}

  // Step 1. Returns how many items have this thread's digit. It contains a barrier.
  __device__ std::uint32_t count() {
    if (threadIdx.x == 0) shared_.has_one_digit = false, ordered_[-1] = kind_.least_entry();
    if (mine_.exists()) {
      auto* vectors = reinterpret_cast<uint4*>(shared_.counters[mine_.number]);
      vectors[warp::lane()] = vectors[warp::lane() + 32] = uint4{};
      __syncwarp();
      for_each_row<false>([&](unsigned digit, bool valid) {
        if (valid) atomicAdd(&counter(digit), 1U);
        return 0U;
      });
      __syncwarp();
      if constexpr (Method != sort_ranking::ballot) most_frequent_ = find_most_frequent(vectors);
    }
    __syncthreads();
    std::uint32_t total = 0;
    if (owns_digit()) {
#pragma unroll
      for (int warp = 0; warp < warps; ++warp) total += shared_.counters[warp][counter_of(threadIdx.x)];
      if (total == static_cast<unsigned>(size_)) shared_.has_one_digit = true;
    }
    return total;
  }

  // Step 2. Returns where this thread's digit starts in the ordered tile. It ends with a barrier.
  __device__ std::uint32_t compute_offsets(std::uint32_t total) {
    const std::uint32_t start = exclusive_sum_over_digits(total, shared_.warp_totals);
    if (owns_digit()) {
      std::uint32_t next = start;
#pragma unroll
      for (int warp = 0; warp < warps; ++warp) {
        const std::uint32_t count = shared_.counters[warp][counter_of(threadIdx.x)];
        shared_.counters[warp][counter_of(threadIdx.x)] = next;
        next += count;
      }
    }
    __syncthreads();
    return start;
  }

  // After step 2.
  [[nodiscard]] __device__ bool has_one_digit() const { return shared_.has_one_digit; }

  // Step 3. Writes the entries in ranked order. A barrier must follow, and then with_stable_order().
  __device__ void place() {
    if (!mine_.exists()) return;
    const unsigned below = (1U << warp::lane()) - 1;
    if constexpr (Method == sort_ranking::ballot) {
      for_each_row<true>([&](unsigned digit, bool valid) {
        unsigned peers = __ballot_sync(all_lanes, valid);
#pragma unroll
        for (unsigned bit = 1; bit < digit_values; bit *= 2) {
          const unsigned ones = __ballot_sync(all_lanes, (digit & bit) != 0);
          peers &= (digit & bit) != 0 ? ones : ~ones;
        }
        std::uint32_t first = 0;
        if (valid && (peers & below) == 0) first = atomicAdd(&counter(digit), static_cast<unsigned>(__popc(peers)));
        return __shfl_sync(all_lanes, first, __ffs(static_cast<int>(peers)) - 1) + __popc(peers & below);
      });
    } else if (!IsSkewed && tuning::frequent_in_warp_one_in * static_cast<int>(most_frequent_ >> digit_bits) <=
                                mine_.end - mine_.begin) {
      for_each_row<true>([&](unsigned digit, bool valid) { return valid ? atomicAdd(&counter(digit), 1U) : 0; });
    } else {
      // Atomics on one counter are serialised, so a frequent digit is ranked with a ballot. Each warp chooses its own,
      // since earlier passes have brought equal keys together.
      const unsigned common = counter_of(most_frequent_ % digit_values);
      std::uint32_t next_common = counter(common);
      for_each_row<true>([&](unsigned digit, bool valid) {
        const unsigned peers = __ballot_sync(all_lanes, valid && digit == common);
        std::uint32_t at = next_common + __popc(peers & below);
        next_common += __popc(peers);
        if (valid && digit != common) at = atomicAdd(&counter(digit), 1U);
        return at;
      });
    }
  }

  [[nodiscard]] __device__ bool is_misplaced(unsigned at) const {
    return Method != sort_ranking::ballot && kind_.order_key((ordered_ - 1)[at]) > kind_.order_key(ordered_[at]);
  }

  // Runs use(), which must call is_misplaced() on every entry and return whether any was. If so, it repairs the order
  // and runs use() again. Only lanes of the same atomic instruction can be out of order, so at most 32 rounds of
  // odd-even transposition repair it. It ends with a barrier.
  template <class Use>
  __device__ void with_stable_order(Use use) {
    while (block::any(use())) {
      for (int round = 0, quiet = 0; quiet < 2; ++round) {
        bool swapped = false;
#pragma unroll 1
        for (int i = 2 * static_cast<int>(threadIdx.x) + round % 2; i + 1 < size_; i += 2 * Threads) {
          const tile_entry first = ordered_[i], second = ordered_[i + 1];
          if (kind_.order_key(first) > kind_.order_key(second))
            ordered_[i] = second, ordered_[i + 1] = first, swapped = true;
        }
        quiet = block::any(swapped) ? 0 : quiet + 1;
      }
    }
  }

 private:
  // Skewed keys favour digits with few bits set, and 0, 32, 64 and 128 share a bank. Swizzling the counters avoids
  // that, but would slow uniform keys by 2%.
  __device__ static unsigned counter_of(unsigned digit) { return IsSkewed ? digit ^ ((digit >> 5) * 27 & 31) : digit; }
  __device__ std::uint32_t& counter(unsigned digit) { return shared_.counters[mine_.number][counter_of(digit)]; }

  // The greatest of this warp's counts, above the index of its counter.
  __device__ static std::uint32_t find_most_frequent(const uint4* counts) {
    std::uint32_t best = 0;
#pragma unroll
    for (unsigned vector = warp::lane(), half = 0; half < 2; ++half, vector += 32) {
      const pack<std::uint32_t> four{counts[vector]};
#pragma unroll
      for (int i = 0; i < 4; ++i) best = larger(best, four[i] * digit_values + (4 * vector + i));
    }
    return warp::reduce_max_word(best);
  }

  // All lanes call visit(digit, valid) for each row. With `Places`, rows are visited strictly in order, and visit()
  // returns the entry's rank.
  template <bool Places, class Visit>
  __device__ void for_each_row(Visit visit) {
    constexpr int batch = 4;
    int row = mine_.begin;
#pragma unroll 1
    for (; row + batch * 32 <= mine_.end; row += batch * 32) visit_rows<Places, batch>(row, true, visit);
#pragma unroll 1
    for (; row < mine_.end; row += 32) visit_rows<Places, 1>(row, row + warp::lane() < mine_.end, visit);
  }

  // The compiler does not reorder shared-memory accesses, so each step is issued for all rows before any result is
  // used.
  template <bool Places, int Rows, class Visit>
  __device__ void visit_rows(int row, bool valid, Visit& visit) {
    const int position = row + warp::lane();
    unsigned item[Rows];
    [[maybe_unused]] std::uint32_t at[Rows];
#pragma unroll
    for (int k = 0; k < Rows; ++k) item[k] = valid ? kind_.read(position + k * 32) : 0;
#pragma unroll
    for (int k = 0; k < Rows; ++k) {
      at[k] = visit(kind_.digit(item[k]), valid);
      if constexpr (Places) __syncwarp();
    }
    if constexpr (Places) {
#pragma unroll
      for (int k = 0; k < Rows; ++k) {
        if (valid) ordered_[at[k]] = kind_.entry_for(item[k], position + k * 32);
      }
    }
  }

  ranking_storage<Threads>& shared_;
  ranking_warp_tile<Threads> mine_;
  tile_entry* ordered_;
  int size_;
  Entries kind_;
  std::uint32_t most_frequent_ = 0;  // from find_most_frequent()
};

}  // namespace lockstep::detail
