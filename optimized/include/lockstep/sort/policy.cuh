// How a sort is laid out on the GPU. No policy changes the result.
#pragma once

namespace lockstep {

// How the lanes of a warp learn their places among keys with the same digit.
enum class sort_ranking {
  automatic,
  // Eight ballots find each key's peers. The cost is the same for any data.
  ballot,
  // One shared atomic for each key, eight times cheaper. It is stable if the hardware serves lanes in order, which is
  // not documented, so every tile is checked, and repaired if need be.
  checked_atomic_add,
};

enum class sort_path {
  automatic,
  // Radix passes from the lowest digit up. It serves every sort, and whatever a forced path cannot.
  stable,
  // For whole 8- and 16-bit integers without values: count each value, and fill in the runs. Bytes always take it.
  counting,
  // A sample sort, for fewer than 2^31 numbers through pointers, with values of up to 32 bytes.
  partitions,
  // For up to 2^17 such numbers: each block gathers one slice of the result, and sorts it.
  slices,
  // For fewer than 2^31 whole numbers of 32 or 64 bits without values: two unordered passes, and a finish in place.
  prefixes,
  // For the same numbers: count the copies of those that are common, and sort only the rest.
  tally,
};

// A 0 leaves the choice to the library.
struct sort_policy {
  // A multiple of 32, from 256 to 1,024. A multiprocessor is shared by as many blocks as make up 1,024 threads.
  int threads = 0;
  // The most keys for each thread in a tile. By default, as many as shared memory holds.
  int items = 0;
  sort_ranking ranking = sort_ranking::automatic;
  // How many tiles' counts are kept in scratch, at 2 KiB each: a power of two from 64 to 1,024, which is the default.
  // A wave has no more blocks than this. With fewer than four slots for each, they wait for each other.
  int ring_slots = 0;
  // With any other field set, `automatic` means `stable`.
  sort_path path = sort_path::automatic;
  // For the paths from `partitions` on: the most items that a block sorts or moves at once, or the slots in the tally's
  // table, from 256. By default, what shared memory holds.
  int bucket_items = 0;

  friend constexpr bool operator==(const sort_policy&, const sort_policy&) = default;
};

// With double buffers, keeps scratch within 5% of the items' bytes, plus 4 MiB.
inline constexpr sort_policy low_memory{.path = sort_path::stable};

}  // namespace lockstep
