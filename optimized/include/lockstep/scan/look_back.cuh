// How a tile learns the combination of all items before it. Each tile publishes its total, as in Merrill and Garland's
// decoupled look-back, but no prefixes: a block remembers how far it got for its last tile, and reads the totals since.
// So no tile waits for another's look-back, and one trip to L2 is enough.
//
// Tiles form groups of 32. What comes before a tile is the groups' totals folded from the left, the last group only as
// far as the tile, and each group in a fixed tree. Timing therefore cannot change a floating-point result.
#pragma once

#include <cstdint>

#include <lockstep/common/block.cuh>
#include <lockstep/scan/stretch.cuh>
#include <lockstep/simt.cuh>

namespace lockstep::detail {

// A tile's total in scratch, zeroed before the scan starts. Each 32-bit word travels with a flag, so it needs no fence.
template <class T>
struct scan_record {
  static constexpr std::uint64_t written = std::uint64_t{1} << 32;
  std::uint64_t word[words_of<T>::count];

  __device__ void publish(const words_of<T>& value) {
    for (int i = 0; i < words_of<T>::count; ++i) simt::atomic_store(&word[i], written | value.word[i]);
  }

  [[nodiscard]] __device__ scan_record read() const {
    scan_record seen;
    for (int i = 0; i < words_of<T>::count; ++i) seen.word[i] = simt::atomic_load(&word[i]);
    return seen;
  }

  [[nodiscard]] __device__ bool is_written() const {
    std::uint64_t all = written;
    for (const std::uint64_t each : word) all &= each;
    return all != 0;
  }

  [[nodiscard]] __device__ words_of<T> value() const {
    words_of<T> value;
    for (int i = 0; i < words_of<T>::count; ++i) value.word[i] = static_cast<std::uint32_t>(word[i]);
    return value;
  }
};

// For one warp. Unless it `Polls`, all records are known to be written. With `orders_reads`, whatever the earlier tiles
// did before they published comes before whatever a tile does after it has looked back. That lets it overwrite their
// input.
template <class T, class Prefix, bool Polls>
class scan_look_back {
  // The groups that are read at once: enough for a wave of blocks, if registers allow.
  static constexpr int batch = sizeof(T) <= 8 ? (Polls ? 6 : 9) : larger<int>(48 / sizeof(T), 1);

 public:
  __device__ scan_look_back(scan_record<T>* records, bool orders_reads)
      : records_(records), orders_reads_(orders_reads) {}

  __device__ void publish(std::int64_t tile, const words_of<T>& total) const {
    if (warp::lane() > 0) return;
    if (orders_reads_) simt::fence();
    records_[tile].publish(total);
  }

  // For rising tiles above 0. Lane 0 gets the result.
  template <class Index, class Combine>
  __device__ words_of<Prefix> all_before(Index tile, Combine& combine) {
    maybe<Prefix> before = whole_groups_;
#pragma unroll 1
    for (auto first = static_cast<Index>(folded_tiles_); first < tile; first += 32 * batch) {
      const auto wanted = static_cast<int>(smaller<Index>(tile - first, 32 * batch));
      words_of<T> totals[batch];
      wait_for(records_ + first, wanted, totals);
#pragma unroll 1
      for (int left = wanted; left > 0; left -= 32) {
        // Every group passes through this one piece of code, so no compiler can round it in two ways.
        const words_of<T> group = warp::reduce(totals[0], smaller(left, 32), combine);
        if (warp::lane() == 0) before.append(group.value(), combine);
        if (left >= 32) whole_groups_ = before, folded_tiles_ += 32;
#pragma unroll
        for (int i = 1; i < batch; ++i) totals[i - 1] = totals[i];
      }
    }
    if (orders_reads_) {
      simt::fence();
      __syncwarp();
    }
    return before.words;
  }

 private:
  __device__ static void wait_for(const scan_record<T>* first, int wanted, words_of<T> (&totals)[batch]) {
    scan_record<T> seen[batch]{};
    for (;; simt::pause()) {
      const auto wants = [&](int group) { return 32 * group + warp::lane() < wanted; };
#pragma unroll
      for (int group = 0; group < batch; ++group) {
        if (wants(group)) seen[group] = first[32 * group + warp::lane()].read();
      }
      bool lacks_any = false;
#pragma unroll
      for (int group = 0; group < batch; ++group) lacks_any |= wants(group) && !seen[group].is_written();
      if (!Polls || !__any_sync(all_lanes, lacks_any)) break;
    }
#pragma unroll
    for (int group = 0; group < batch; ++group) totals[group] = seen[group].value();
  }

  scan_record<T>* records_;
  bool orders_reads_;
  std::int64_t folded_tiles_ = 0;
  maybe<Prefix> whole_groups_;
};

}  // namespace lockstep::detail
