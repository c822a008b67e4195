// What the partitions keep in shared memory and in scratch.
#pragma once

#include <cstddef>
#include <cstdint>

#include <lockstep/sort/presorted.cuh>
#include <lockstep/sort/sample.cuh>
#include <lockstep/sort/spread.cuh>

namespace lockstep::detail {

inline constexpr int partition_threads = 1024;

// A round splits at most this many segments, each into at most this many buckets.
inline constexpr int most_ways = digit_values;

// Items [begin, begin + size) of a place, which hold exactly what belongs there in the result.
struct alignas(16) sort_segment {
  std::uint32_t begin, size;
  place where;
  bool is_sorted;      // its keys are equal, so it only has to reach the result
  std::uint8_t zero;   // padding would stay unwritten in scratch, and initcheck would report its reading
  std::uint16_t ways;  // once it has been split
};

struct partition_progress {
  std::uint32_t round;
  std::uint32_t taken, queued;  // of the segments, in all rounds so far
  std::uint32_t listed;         // of the buckets
  std::uint32_t buckets;        // in this round's list
  std::uint32_t segments;       // in this round
  std::uint32_t share;          // of their items, for each block
};

template <class Whole>
struct alignas(16) partition_shared {
  static constexpr int most_bins = 8192, warps = partition_threads / 32;

  // The round's segments, and where each would end if they lay side by side.
  sort_segment segments[most_ways];
  std::uint32_t ends[most_ways];

  // What the block would otherwise have to keep in registers, of which sorting a bucket leaves none.
  sort_segment buckets[2];
  partition_progress progress;

  Whole splitters[most_ways], tree[most_ways];
  Whole extremes[2][warps];
  even_split<Whole> first_split;
  std::uint32_t per_digit[digit_values];
  std::uint32_t warp_totals[warps], digit_warp_totals[digit_values / 32];
  copy_barrier copying[3];

  union alignas(16) {
    ranking_storage<partition_threads> ranking;
    std::uint32_t bins[most_bins];
    std::uint16_t order[2 * most_bins];  // of a bucket: where each place of the result takes its item from
    std::uint32_t partial_sums[2][16][digit_values];
  };

  // Behind it lie the arrays whose size follows the device. Ranking keeps one more entry before the first.
  __host__ __device__ static constexpr int fixed_bytes() {
    return divide_up<int>(sizeof(partition_shared) + sizeof(tile_entry), 128) * 128;
  }
  __device__ unsigned char* arrays() { return reinterpret_cast<unsigned char*>(this) + fixed_bytes(); }
};

struct partition_shape {
  int bucket;  // the most items that a block sorts in shared memory
  int tile;    // the items that it partitions at a time
  int ways;    // the most for a segment

  std::uint32_t most_items;
  std::uint32_t queue_slots;
  bool is_forced;

  // Buckets between splitters are aimed at 5/8 of what a block holds, to leave room for the sample's error.
  [[nodiscard]] __host__ __device__ std::uint32_t buckets_needed(std::uint32_t size) const {
    return divide_up<std::uint32_t>(size, bucket * 5 / 8);
  }

  // What one round and two can sort.
  [[nodiscard]] __host__ __device__ std::uint32_t one_round() const { return bucket * 5 / 8 * (ways + ways / 4); }
  [[nodiscard]] __host__ __device__ std::uint32_t two_rounds() const { return bucket * 5 / 8 * ways * ways; }
};

// `queued` and `listed` only ever rise, so they need clearing only once.
struct partition_board {
  alignas(128) std::uint32_t queued;
  std::uint32_t listed;
  std::uint32_t seed;
  alignas(128) std::uint32_t tickets[2];  // for the list, by the round's parity
};

struct partition_scratch {
  partition_board* board;
  std::uint32_t (*counts)[digit_values];  // a row for each block's piece of a segment
  sort_segment* queue;                    // a ring of the segments that are too large to finish
  sort_segment* list;                     // the round's buckets to finish
  std::uint32_t* reports;                 // a word for each block
  const prefix_verdict* verdict;          // of the kernel before, if there is one
  std::uint8_t* digits;                   // each item's bucket
};

// Marks the count of a bucket whose keys are equal, and an offset that leads straight to the result.
inline constexpr std::uint32_t top_bit = 1U << 31;

// The first warp starts to copy items to `buffer`. They are there after copy.wait() and a barrier. Returns where.
template <class Column>
__device__ auto* start_staging(Column& items, place where, std::uint32_t first, int size, unsigned char* buffer,
                               bulk_copy& copy) {
  using stored = typename Column::stored;
  return items.read(where, [&]<class Source>(Source source) -> const stored* {
    auto* staged = staged_tile<stored>(source, first, buffer);
    if constexpr (std::is_pointer_v<Source>) {
      if (warp::index() > 0) return staged;
      copy_in_vectors(source + first, size, staged,
                      [&](uint4* to, const uint4* from, int vectors) { copy.start(to, from, vectors); });
    } else {
      for (int i = static_cast<int>(threadIdx.x); i < size; i += partition_threads) staged[i] = source[first + i];
    }
    return staged;
  });
}

}  // namespace lockstep::detail
