// Block-wide radix ranking: one stable counting-sort pass over items held in registers, like CUB's BlockRadixRank.
//   1. count(): each warp builds a histogram of its digits.
//   2. scan(): an exclusive sum over digits and warps turns each count into an offset.
//   3. place(): each item takes the next rank from its counter.
#pragma once

#include <cstdint>

#include <lockstep/block/rows.cuh>
#include <lockstep/radix/tuning.cuh>

namespace lockstep::detail::block {

// How the lanes of a row rank themselves among those with the same digit.
enum class rank_method : std::uint32_t {
  // One shared atomic for each item. That is stable if the hardware serves the lanes in order. It does, but that is not
  // documented, so the caller must check the result, and repair it or redo the work with `match` if it is wrong.
  atomic,
  // The lanes with one digit find each other by match.any. That takes two cycles for each distinct digit in the row.
  match,
};

// The offsets of one thread's two digits, and the end of the second. Threads past the last digit get an empty pair.
struct digit_pair {
  std::uint32_t first, second, end;
};

// A digit is passed as the shared address of its counter, which is first_counter() + counter_bytes * digit. With
// `HandlesSkew`, step 2 finds the commonest digit unless told not to, and step 3 ranks that with a ballot if it is
// frequent.
template <class Rows, bool HandlesSkew>
class digit_counters {
 public:
  static constexpr int counter_bytes = sizeof(std::uint32_t), max_digits = 512;

  // `digits` is a power of two from 4 to max_digits, and the block has a thread for every two of them.
  // Skewed keys favour digits with few bits set, and 0, 32, 64 and so on share a bank. `swizzles` moves those apart.
  __device__ digit_counters(void* storage, int bytes_per_warp, int digits, const Rows& mine, bool swizzles = false)
      : storage_(static_cast<unsigned char*>(storage)),
        bytes_per_warp_(bytes_per_warp),
        digits_(digits),
        mine_(mine),
        swizzles_(swizzles) {}

  [[nodiscard]] __device__ std::uint32_t first_counter() const {
    return opaque(shared_address(of_warp<std::uint32_t>(mine_.warp_number)));
  }

  // Step 1. It applies the swizzle to the digits.
  template <int Count>
  __device__ __forceinline__ void count(std::uint32_t (&digit)[Count]) const {
    if (!mine_.warp_has(0)) return;
    if (swizzles_) {
      const std::uint32_t first = first_counter();
      mine_.for_each([&](int row) { digit[row] = first + swizzled(digit[row] - first); });
    }
    __syncwarp();
#pragma unroll
    for (int i = 0; i < max_digits / 4; i += 32) {
      if (i + mine_.lane < digits_ / 4) of_warp<uint4>(mine_.warp_number)[i + mine_.lane] = uint4{};
    }
    __syncwarp();
    mine_.for_each([&](int row) { atomicAdd(counter(digit[row]), 1U); });
  }

  // Step 2, called by the whole block. It starts and ends with a barrier. Thread t gets digits 2t and 2t + 1.
  __device__ __forceinline__ digit_pair scan(scan_storage& storage, bool finds_commonest = true) {
    const int active_warps = mine_.active_warps(), scanning_warps = (digits_ + 63) >> 6;
    const bool warp_scans = mine_.warp_number < scanning_warps, owns_digits = 2 * thread() < digits_;
    exclusive_sum sum(storage);
    // The first warps' counts stay in registers, and the others are read twice.
    constexpr int kept_warps = 4;
    uint2 kept[kept_warps]{}, counts{};
    const std::uint32_t in_order = thread() * sizeof(uint2), offset = swizzles_ ? swizzled(in_order) : in_order;
    const auto pair_in = [&](int warp) -> uint2& { return of_warp<uint2>(warp)[offset / sizeof(uint2)]; };
    std::uint32_t* commonest = storage.warp_totals + max_digits / 64;  // for each scanning warp
    const auto add = [](uint2& to, uint2 given) { to.x += given.x, to.y += given.y; };
    const int own_warps = owns_digits ? active_warps : 0;
    __syncthreads();
    if (warp_scans) {
#pragma unroll
      for (int warp = 0; warp < kept_warps; ++warp) {
        if (warp < own_warps) kept[warp] = pair_in(warp);
      }
#pragma unroll 4
      for (int warp = kept_warps; warp < own_warps; ++warp) add(counts, pair_in(warp));
#pragma unroll
      for (const uint2 each : kept) add(counts, each);
      sum.supply(counts.x + counts.y);
      if (HandlesSkew && finds_commonest) {
        const std::uint32_t best =
            warp::reduce_max_word(larger(counts.x << 16 | offset, counts.y << 16 | (offset + counter_bytes)));
        if (mine_.lane == 0) commonest[mine_.warp_number] = best;
      }
    }
    __syncthreads();
    if constexpr (HandlesSkew)
      commonest_ = warp::reduce_max_word(finds_commonest && mine_.lane < scanning_warps ? commonest[mine_.lane] : 0);
    digit_pair own{};
    if (warp_scans) {
      const std::uint32_t first = sum.prefix(scanning_warps);
      own = {first, first + counts.x, first + counts.x + counts.y};
      uint2 next{own.first, own.second};
#pragma unroll
      for (int warp = 0; warp < kept_warps; ++warp) {
        if (warp < own_warps) pair_in(warp) = next;
        add(next, kept[warp]);
      }
#pragma unroll 4
      for (int warp = kept_warps; warp < own_warps; ++warp) {
        const uint2 count = pair_in(warp);
        pair_in(warp) = next;
        add(next, count);
      }
    }
    __syncthreads();
    return own;
  }

  // After a step 2 that finds the commonest digit: whether that has more than one in `parts` of the items.
  [[nodiscard]] __device__ bool has_digit_above(int parts) const {
    return parts * static_cast<int>(commonest_ >> 16) > mine_.size;
  }

  // Step 3. Replaces each digit with its item's rank.
  template <int Count>
  __device__ __forceinline__ void place(std::uint32_t (&digit)[Count], rank_method method) const {
    if (!mine_.warp_has(0)) return;
    // Atomics on one counter are serialised, so frequent digits are ranked by match.any or by a ballot.
    const unsigned agree = __ballot_sync(all_lanes, digit[0] == __shfl_sync(all_lanes, digit[0], 0));
    const bool uses_atomics = method == rank_method::atomic && __popc(agree) < tuning::most_of_a_row;
    if (HandlesSkew && uses_atomics && has_digit_above(tuning::frequent_one_in)) {
      const std::uint32_t common = first_counter() + (commonest_ & 0xffff), below = (1U << mine_.lane) - 1;
      std::uint32_t next = *counter(common);
      mine_.for_each([&](int row) {
        const bool is_common = digit[row] == common;
        const unsigned peers = __ballot_sync(all_lanes, is_common);
        std::uint32_t rank = next + __popc(peers & below);
        next += __popc(peers);
        if (!is_common) rank = atomicAdd(counter(digit[row]), 1U);
        __syncwarp();
        digit[row] = rank;
      });
    } else if (uses_atomics) {
      mine_.for_each([&](int row) {
        digit[row] = atomicAdd(counter(digit[row]), 1U);
        __syncwarp();
      });
    } else {
      mine_.for_each([&](int row) {
        const unsigned peers = __match_any_sync(all_lanes, digit[row]);
        const std::uint32_t own = *counter(digit[row]) + __popc(peers & ((1U << mine_.lane) - 1));
        __syncwarp();
        if (peers >> mine_.lane == 1) *counter(digit[row]) = own + 1;
        __syncwarp();
        digit[row] = own;
      });
    }
  }

 private:
  template <class T>
  [[nodiscard]] __device__ T* of_warp(int warp) const {
    return reinterpret_cast<T*>(storage_ + warp * bytes_per_warp_);
  }

  // It keeps pairs of counters together.
  __device__ static std::uint32_t swizzled(std::uint32_t offset) { return offset ^ (offset >> 4 & 0x78); }

  __device__ static std::uint32_t* counter(std::uint32_t digit) { return at_shared_address<std::uint32_t>(digit); }

  unsigned char* storage_;
  int bytes_per_warp_, digits_;
  Rows mine_;
  bool swizzles_;
  std::uint32_t commonest_ = 0;  // the commonest digit: its count << 16 | its counter's offset
};

}  // namespace lockstep::detail::block
