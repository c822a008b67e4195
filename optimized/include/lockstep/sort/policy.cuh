// How a sort is laid out on the GPU. No policy changes the result.
#pragma once

namespace lockstep {

// How the lanes of a warp rank keys with the same digit.
enum class sort_ranking {
  automatic,
  // Each key finds its peers by ballots, or by match.any in the sample sort.
  ballot,
  // One shared atomic for each key, eight times cheaper. It is stable if the hardware serves lanes in order, which is
  // not documented, so every tile is checked, and repaired if need be.
  checked_atomic_add,
};

enum class sort_path {
  automatic,
  // Onesweep, an LSD radix sort. It handles every sort, and is the fallback where a forced path does not apply. All
  // paths are stable.
  stable,
  // A counting sort, for 8- and 16-bit integers without values or a partial bit range. 8-bit keys always use it.
  counting,
  // The sample sort, for fewer than 2^32 items of up to 48 bytes, with keys of up to 128 bits.
  partitions,
  // The one-level sample sort, for up to 2^17 numbers through pointers, with values of up to 32 bytes.
  slices,
};

// A 0 leaves the choice to the library. Only `path` chooses an algorithm. Each other field sets one value in the
// algorithms that have it.
struct sort_policy {
  // The threads that work on a tile: a multiple of 32, from 256 to 1,024.
  int threads = 0;
  // The most keys for each thread in a tile. By default, as many as there is room for.
  int items = 0;
  sort_ranking ranking = sort_ranking::automatic;
  // Onesweep: the number of look-back slots in scratch, at 2 KiB each. It is a power of two from 64 to 1,024, which is
  // the default. The grid has no more blocks than this.
  int ring_slots = 0;
  sort_path path = sort_path::automatic;
  // Both sample sorts: the most items that a block sorts at once, from 256.
  int bucket_items = 0;
  // Sample sort: the most buckets that a level splits a segment into. It is a power of two from 4 to 512.
  int fan_out = 0;
  // Sample sort: the size of bucket that the last level aims at, as a percentage of bucket_items, from 10 to
  // 100,000. A bucket that comes out larger than bucket_items gets a further level, which is slow.
  int bucket_percent = 0;

  friend constexpr bool operator==(const sort_policy&, const sort_policy&) = default;
};

// Needs only one alternate buffer for the items. With double buffers, its scratch is within 5% of the items' bytes,
// plus 4 MiB.
inline constexpr sort_policy low_memory{.path = sort_path::stable};

}  // namespace lockstep
