// Computes a tile's exclusive prefix. Each tile publishes its aggregate, as in Merrill and Garland's decoupled
// look-back, but no inclusive prefix. Instead a block remembers the prefix that it computed for its previous tile, and
// reads only the aggregates since then. So no tile waits for another's look-back, and one round trip to L2 is enough.
//
// Tiles form groups of 32. Each group is reduced in a fixed tree, the last one only up to the tile, and the groups are
// folded from the left. Timing therefore cannot change a floating-point result.
#pragma once

#include <cstdint>
#include <type_traits>

#include <lockstep/common/block.cuh>
#include <lockstep/common/operators.cuh>
#include <lockstep/common/published.cuh>
#include <lockstep/scan/warp_tile.cuh>
#include <lockstep/simt.cuh>

namespace lockstep::detail {

// The number of groups that a look-back loads at once: `wanted`, or as many as fit in `registers` registers of each
// lane.
template <class T>
__host__ __device__ constexpr int groups_at_once(int wanted, int registers) {
  return larger(smaller<int>(wanted, registers * 4 / sizeof(published<T>)), 1);
}

// Used by one warp. With `orders_reads`, everything that earlier tiles did before publishing happens before this tile's
// look-back returns. The tile may then overwrite their input, as an in-place selection does.
template <class T, class Prefix, class Index, int Batch>
class scan_look_back {
 public:
  __device__ scan_look_back(published<T>* records, bool orders_reads)
      : records_(records), orders_reads_(orders_reads) {}

  __device__ void publish(Index tile, const words_of<T>& total) const {
    if (warp::lane() > 0) return;
    if (orders_reads_) simt::fence();
    records_[tile].publish(total);
  }

  // A look-back's loads in flight. The warp can do other work before it passes them to exclusive_prefix().
  struct reading {
    published<T> seen[Batch]{};
  };

  // Tiles must come in rising order, and each after the previous tile's exclusive_prefix().
  [[nodiscard]] __device__ reading start_reading(Index tile) const {
    reading started;
    load_missing(folded_tiles_, wanted_from(folded_tiles_, tile), started);
    return started;
  }

  // For a tile above 0. Lane 0 gets the result.
  template <class Combine>
  __device__ words_of<Prefix> exclusive_prefix(Index tile, reading& read, Combine& combine) {
    maybe<Prefix> before = folded_;
#pragma unroll 1
    for (Index first = folded_tiles_; first < tile; first += 32 * Batch) {
      const int wanted = wanted_from(first, tile);
      for (; is_any_missing(wanted, read); simt::pause()) load_missing(first, wanted, read);
      words_of<T> totals[Batch];
#pragma unroll
      for (int group = 0; group < Batch; ++group) totals[group] = read.seen[group].value();
      read = {};
      if constexpr (integer<T> && std::is_same_v<Combine, plus>) {
        // Integer sums can take any order, and this one needs the fewest shuffles. Aggregates that were not loaded are
        // zero.
#pragma unroll
        for (int i = 1; i < Batch; ++i) totals[0] = words_of<T>::from(combine(totals[0].value(), totals[i].value()));
        before.append(warp::reduce(totals[0], 32, combine).value(), combine);
        folded_ = before, folded_tiles_ += wanted;
      } else {
        const int skipped = skip_groups(totals, wanted / 32, combine);
        folded_tiles_ += 32 * skipped;
#pragma unroll 1
        for (int left = wanted - 32 * skipped; left > 0; left -= 32) {
          // The loop is not unrolled, so every group runs the same instructions and the compiler cannot round two of
          // them differently.
          const words_of<T> group = warp::reduce(totals[0], smaller(left, 32), combine);
          if (warp::lane() == 0) before.append(group.value(), combine);
          if (left >= 32) folded_ = before, folded_tiles_ += 32;
#pragma unroll
          for (int i = 1; i < Batch; ++i) totals[i - 1] = totals[i];
        }
      }
    }
    if (orders_reads_) {
      simt::fence();
      __syncwarp();
    }
    return before.words;
  }

 private:
  // With head flags, a head in the last whole group ends all runs before it, and only their number matters. So the
  // earlier groups collapse into one. Returns how many groups fewer that leaves in `totals`.
  template <class Combine>
  __device__ static int skip_groups(words_of<T> (&totals)[Batch], int whole_groups, Combine& combine) {
    if constexpr (Batch > 2 && requires(T total) { combine.has_head(total); }) {
      if (whole_groups <= 2) return 0;
      words_of<T> earlier = totals[0], last_whole{}, partial{};
#pragma unroll
      for (int i = 1; i < Batch; ++i) {
        if (i < whole_groups - 1) earlier = words_of<T>::from(combine.add_heads(earlier.value(), totals[i].value()));
        if (i == whole_groups - 1) last_whole = totals[i];
        if (i == whole_groups) partial = totals[i];
      }
      if (!__any_sync(all_lanes, combine.has_head(last_whole.value()))) return 0;
      totals[0] = earlier, totals[1] = last_whole, totals[2] = partial;
      return whole_groups - 2;
    } else {
      return 0;
    }
  }

  __device__ static int wanted_from(Index first, Index tile) {
    return static_cast<int>(smaller<Index>(tile - first, 32 * Batch));
  }

  __device__ static bool is_missing(int group, int wanted, const reading& read) {
    return 32 * group + warp::lane() < wanted && !read.seen[group].is_written();
  }

  __device__ static bool is_any_missing(int wanted, const reading& read) {
    bool any = false;
#pragma unroll
    for (int group = 0; group < Batch; ++group) any |= is_missing(group, wanted, read);
    return __any_sync(all_lanes, any);
  }

  // All blocks poll the same few lines of L2, so aggregates that have arrived are not loaded again.
  __device__ void load_missing(Index first, int wanted, reading& read) const {
    const published<T>* own = records_ + first + warp::lane();
#pragma unroll
    for (int group = 0; group < Batch; ++group) {
      if (is_missing(group, wanted, read)) read.seen[group] = own[32 * group].read();
    }
  }

  published<T>* records_;
  bool orders_reads_;
  Index folded_tiles_ = 0;
  maybe<Prefix> folded_;
};

}  // namespace lockstep::detail
