// How a tile learns the combination of all items before it: Merrill and Garland's decoupled look-back, in a fixed
// order.
//
// Tiles form groups of 32. What comes before a tile is
//   (the groups before its own, folded from the left) then (the earlier tiles of its group, in a fixed tree).
// A fold from the left gives the same bits from whichever of its steps it is taken up, so timing cannot change a
// floating-point result. And no tile waits for a chain of others: both parts need only totals.
#pragma once

#include <cstdint>

#include <lockstep/common/block.cuh>
#include <lockstep/simt.cuh>

namespace lockstep::detail {

inline constexpr int group_tiles = 32;

// A value in scratch, zeroed before the scan starts. Each 32-bit word travels with a flag, so it needs no fence.
template <class T>
struct scan_record {
  static constexpr std::uint64_t written = std::uint64_t{1} << 32;
  std::uint64_t word[words_of<T>::count];

  __device__ void publish(const words_of<T>& value) {
    for (int i = 0; i < words_of<T>::count; ++i) simt::atomic_store(&word[i], written | value.word[i]);
  }

  // Returns whether the value is there.
  __device__ bool read(words_of<T>& value) const {
    std::uint64_t all = written;
    for (int i = 0; i < words_of<T>::count; ++i) {
      const std::uint64_t seen = simt::atomic_load(&word[i]);
      value.word[i] = static_cast<std::uint32_t>(seen);
      all &= seen;
    }
    return all != 0;
  }
};

// One record for each tile, and two for each group.
__host__ __device__ constexpr std::int64_t scan_records_for(std::int64_t tiles) {
  return tiles + 2 * divide_up<std::int64_t>(tiles, group_tiles);
}

// Each function is for a whole warp. With `orders_reads`, whatever the earlier tiles did before they published comes
// before whatever this one does after it has looked back. That lets it overwrite their input.
template <class T>
class scan_look_back {
 public:
  __device__ scan_look_back(scan_record<T>* records, std::int64_t tiles, std::int64_t tile, bool orders_reads)
      : tile_totals_(records + tile / group_tiles * group_tiles),
        groups_(records + tiles),
        group_(tile / group_tiles),
        member_(static_cast<int>(tile % group_tiles)),
        orders_reads_(orders_reads) {}

  [[nodiscard]] __device__ bool has_earlier_members() const { return member_ > 0; }
  [[nodiscard]] __device__ bool has_earlier_groups() const { return group_ > 0; }

  // Publishes this tile's total. Lane 0 gets the combination of the group's earlier tiles.
  template <class Combine>
  __device__ words_of<T> within_group(const words_of<T>& total, Combine& combine) const {
    const bool ends_group = member_ == group_tiles - 1;
    if (!ends_group) publish(tile_totals_[member_], total);
    words_of<T> seen{};
    if (member_ == 0) return seen;
    bool has_it = warp::lane() >= member_;
    for (;; simt::pause()) {
      if (!has_it) has_it = tile_totals_[warp::lane()].read(seen);
      if (__all_sync(all_lanes, has_it)) break;
    }
    acquire();
    seen = warp::reduce(seen, member_, combine);
    if (ends_group && warp::lane() == 0) {
      publish(total_of(group_), words_of<T>::from(combine(seen.value(), total.value())));
    }
    return seen;
  }

  // Lane k watches the k-th group back, until one knows its prefix and all after it know their totals.
  template <class Combine>
  __device__ words_of<T> earlier_groups(Combine& combine) const {
    const std::int64_t watched = group_ - 1 - warp::lane();
    words_of<T> seen{};
    int nearest = 0;
    for (;; simt::pause()) {
      words_of<T> prefix{};
      const bool has_total = watched >= 0 && total_of(watched).read(seen);
      const bool has_prefix = watched > 0 && prefix_through(watched).read(prefix);
      if (has_prefix) seen = prefix;
      const unsigned starts = __ballot_sync(all_lanes, has_prefix || (watched == 0 && has_total));
      const unsigned gaps = __ballot_sync(all_lanes, !has_total && !has_prefix);
      nearest = __ffs(static_cast<int>(starts | gaps)) - 1;
      if (nearest >= 0 && (starts >> nearest & 1) != 0) break;
    }
    acquire();
    // Every step of the fold is this one piece of code, so no compiler can round two of them differently.
    words_of<T> folded = warp::from_lane(seen, nearest);
#pragma unroll 1
    for (int lane = nearest - 1; lane >= 0; --lane) {
      folded = words_of<T>::from(combine(folded.value(), warp::from_lane(seen, lane).value()));
    }
    if (member_ == 0) publish(prefix_through(group_ - 1), folded);
    return folded;
  }

 private:
  [[nodiscard]] __device__ scan_record<T>& total_of(std::int64_t group) const { return groups_[2 * group]; }
  [[nodiscard]] __device__ scan_record<T>& prefix_through(std::int64_t group) const { return groups_[2 * group + 1]; }

  __device__ void publish(scan_record<T>& record, const words_of<T>& value) const {
    if (warp::lane() > 0) return;
    if (orders_reads_) simt::fence();
    record.publish(value);
  }

  __device__ void acquire() const {
    if (!orders_reads_) return;
    simt::fence();
    __syncwarp();
  }

  scan_record<T>* tile_totals_;
  scan_record<T>* groups_;
  std::int64_t group_;
  int member_;
  bool orders_reads_;
};

}  // namespace lockstep::detail
