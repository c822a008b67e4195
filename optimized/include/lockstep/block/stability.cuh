// Checks that rank_method::atomic has ranked a tile stably, and repairs the order if not. An item's tag is its position
// before ranking, stored at its rank. In a stable order, tags descend only where a digit starts.
#pragma once

#include <cstdint>

#include <lockstep/block/rank.cuh>

namespace lockstep::detail::block {

template <class Rows>
class stability_check {
 public:
  // `tags` is aligned to 16 bytes, and has room for the padding. `own_digits` comes from digit_counters::scan().
  __device__ stability_check(std::uint16_t* tags, const Rows& mine, digit_pair own_digits)
      : tags_(tags), mine_(mine), own_(own_digits) {}

  // A barrier must follow.
  template <int Count>
  __device__ __forceinline__ void write_tags(const std::uint32_t (&ranks)[Count]) const {
    const int first = opaque(mine_.position(0));
    mine_.for_each([&](int row) { tags_[ranks[row]] = static_cast<std::uint16_t>(first + 32 * row); });
  }

  // The block counts all descents, subtracts those where a digit starts, and expects 0. It contains a barrier.
  [[nodiscard]] __device__ __forceinline__ bool passes(scan_storage& sums) const {
    constexpr std::uint32_t flags = flag << 16 | flag;
    std::uint32_t rises = 0, compared = 0;  // `rises` has a count in each half
#pragma unroll 3
    for (int first = 8 * thread(); first < mine_.padded_size(); first += 8 * threads(), compared += 8) {
      const uint4 loaded = *reinterpret_cast<const uint4*>(tags_ + first);
      const std::uint32_t pairs[] = {std::uint32_t{tags_[larger(first - 1, 0)]} << 16, loaded.x, loaded.y, loaded.z,
                                     loaded.w};
      // Two 16-bit comparisons in one subtraction. Each half borrows from its flag bit if the previous tag is greater.
#pragma unroll
      for (int k = 1; k <= 4; ++k) rises += ((pairs[k] + flags - (pairs[k - 1] >> 16 | pairs[k] << 16)) & flags) >> 15;
    }
    const auto descent_at = [&](std::uint32_t start, std::uint32_t end) {
      return start > 0 && start < end && tags_[start - 1] > tags_[start] ? 1 : 0;
    };
    const std::uint32_t descents = warp::sum(compared - (rises >> 16) - (rises & 0xffff) -
                                             descent_at(own_.first, own_.second) - descent_at(own_.second, own_.end));
    if (mine_.lane == 0) sums.warp_totals[mine_.warp_number] = descents;
    __syncthreads();
    return exclusive_sum(sums).total(warps()) == 0;
  }

  // Sorts each digit's items by their tags, where swap(i) exchanges the items of ranks i and i + 1. Only the lanes of
  // one atomic can be out of order, so odd-even transposition takes at most 32 rounds. It ends with a barrier.
  template <class Swap>
  __device__ __forceinline__ void repair(Swap swap) const {
    // A digit's first tag is flagged, which makes it greater than the one before it.
    if (own_.first < own_.second) tags_[own_.first] |= flag;
    if (own_.second < own_.end) tags_[own_.second] |= flag;
    __syncthreads();
#pragma unroll 1
    for (int round = 0, quiet = 0; quiet < 2; ++round) {
      bool swapped = false;
#pragma unroll 1
      for (int i = 2 * thread() + round % 2; i + 1 < mine_.padded_size(); i += 2 * threads()) {
        const std::uint32_t left = tags_[i], right = tags_[i + 1];
        if (left % flag <= right) continue;
        tags_[i] = static_cast<std::uint16_t>((left & flag) | right);
        tags_[i + 1] = static_cast<std::uint16_t>(left % flag);
        swap(i);
        swapped = true;
      }
      quiet = any(swapped) ? 0 : quiet + 1;
    }
  }

 private:
  static constexpr std::uint32_t flag = 0x8000;  // above every tag

  std::uint16_t* tags_;
  const Rows& mine_;
  digit_pair own_;
};

}  // namespace lockstep::detail::block
