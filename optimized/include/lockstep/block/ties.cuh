// Repairs the result of the block radix sort. That sorts by the keys' highest bits only, so a tie (a run of items that
// agree on those bits) stays in input order. Two bitmaps over the sorted positions record the ties, and the inversions
// in them. Inversions are rare and ties are short, so each item of such a tie is ranked by comparing it with all the
// others.
#pragma once

#include <cstdint>

#include <lockstep/block/scan.cuh>

namespace lockstep::detail::block {

template <int MaxPlaces>
class tie_flags {
  static constexpr int rows = MaxPlaces / 32;

 public:
  // Ranking more items than this, or a longer tie, would take longer than to sort again.
  static constexpr int max_ranked = 512, longest_tie = 32;

  // One bit for each of 32 positions. `tied` means that the item ties with the one before it, and `inverted` that it
  // should precede it.
  struct alignas(8) row_flags {
    std::uint32_t tied, inverted;
  };

  struct storage {
    row_flags flags[rows];
    std::uint32_t listed;
    std::uint16_t list[max_ranked];
  };

  // The first `flagged_rows` rows have flags.
  __device__ tie_flags(storage& shared, int flagged_rows) : shared_(shared), flagged_rows_(flagged_rows) {}

  // Lists the positions of every tie that has an inversion. Returns false if this thread found a tie that is too long,
  // or the list is full.
  [[nodiscard]] __device__ bool list_ties() const {
    bool is_within_limits = true;
#pragma unroll 1
    for (int row = thread(); row < flagged_rows_; row += threads()) {
      std::uint32_t left = shared_.flags[row].inverted;
#pragma unroll 1
      while (left != 0 && is_within_limits) {
        const tie found = tie_at(32 * row + __ffs(static_cast<int>(left)) - 1);
        left = found.end < 32 * (row + 1) ? left & ~0U << found.end % 32 : 0;
        // A tie that starts in the row before is listed by that row's thread, if it has an inversion there.
        if (found.is_short() && found.begin < 32 * row && shared_.flags[row - 1].inverted >> found.begin % 32 != 0)
          continue;
        const std::uint32_t slot = atomicAdd(&shared_.listed, static_cast<unsigned>(found.end - found.begin));
        is_within_limits = found.is_short() && slot + (found.end - found.begin) <= max_ranked;
#pragma unroll 1
        for (int place = found.begin; place < found.end && is_within_limits; ++place)
          shared_.list[slot + (place - found.begin)] = static_cast<std::uint16_t>(place);
      }
    }
    return is_within_limits;
  }

  // Call it after list_ties() and a barrier. For each listed position, some thread calls visit(position, the tie's
  // begin, its end).
  template <class Visit>
  __device__ __forceinline__ void for_each_listed(Visit visit) const {
#pragma unroll 1
    for (auto i = threadIdx.x; i < shared_.listed; i += blockDim.x) {
      const int place = shared_.list[i];
      const tie found = tie_at(place);
      visit(place, found.begin, found.end);
    }
  }

 private:
  struct tie {
    int begin, end;

    // If this is false, `begin` and `end` may be only the limits of the search.
    [[nodiscard]] __device__ bool is_short() const { return end - begin < longest_tie; }
  };

  [[nodiscard]] __device__ std::uint32_t untied_in(int row) const {
    return row >= 0 && row < flagged_rows_ ? ~shared_.flags[row].tied : ~0U;
  }

  // The tie that contains a position. It runs from the nearest clear `tied` bit at or before the position to the next
  // clear one.
  [[nodiscard]] __device__ tie tie_at(int place) const {
    const int row = place / 32;
    const std::uint32_t up_to_own = ~0U >> (31 - place % 32), own = untied_in(row);
    const std::uint64_t below = std::uint64_t{own & up_to_own} << 32 | untied_in(row - 1),
                        above = std::uint64_t{untied_in(row + 1)} << 32 | (own & ~up_to_own);
    const int begin = 32 * (row + 1) - 1 - __clzll(static_cast<long long>(below | 1)),
              end = 32 * row + __ffsll(static_cast<long long>(above | std::uint64_t{1} << 63)) - 1;
    return {begin, end};
  }

  storage& shared_;
  int flagged_rows_;
};

}  // namespace lockstep::detail::block
