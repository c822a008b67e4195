// The tables that the sample sort's kernels pass on in scratch. Each kernel writes everything that a later one reads,
// so the scratch may start as garbage.
//
// A level splits each of its segments into buckets, which become the next level's segments. It does not scatter items
// to their buckets. It sorts each tile by bucket, stores it contiguously, and records where each bucket starts in a
// table of offsets. A bucket is therefore one run in each tile of its segment, and the next kernel gathers those runs.
//
// In a segmented sort, each input segment enters at the level that its size needs, so that all finish the last level
// together.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <lockstep/block/load_store.cuh>
#include <lockstep/radix/classifiers.cuh>
#include <lockstep/radix/key_bits.cuh>
#include <lockstep/radix/plan.cuh>

namespace lockstep::detail {

enum class segment_kind : std::uint8_t {
  split,
  one_key,  // an equality bucket: already sorted, so its level copies it to the result
  done,     // it is empty, or an earlier level has copied it
};

template <class RadixKey>
struct level_segment {
  classifier<RadixKey> classify;
  std::uint32_t begin, size;
  std::uint32_t wanted_end;  // buckets that start here or later are dropped, for a top-k
  std::uint32_t first_tile;
  segment_kind kind;

  [[nodiscard]] __device__ int fan_out() const { return 1 << classify.fan_out_bits; }
  [[nodiscard]] __device__ bool is_split() const { return kind == segment_kind::split; }
};

// An entry in a level's list of segments: one bucket of a segment of the previous level. An input segment is described
// as the only bucket of a parent that has no tiles.
struct alignas(16) segment_origin {
  static constexpr std::uint32_t input = ~0U;

  std::uint32_t parent;
  std::uint32_t begin, size, wanted_end, parent_first_tile;  // of the parent
  std::uint32_t first_tile;                                  // of its first bucket
  std::uint16_t bucket, fan_out;
  std::uint32_t early_fan_out_bits;

  __device__ static segment_origin of_input(std::uint32_t begin, std::uint32_t size, std::uint32_t wanted,
                                            std::uint32_t first_tile, const radix_shape& shape) {
    const auto early_bits = static_cast<std::uint32_t>(shape.early_fan_out_bits_for(size));
    return {input, begin, size, begin + smaller(wanted, size), 0, first_tile, 0, 1, early_bits};
  }
};

// Buckets [low, high) of tiles [first_tile, end_tile), without their first `skipped` items.
struct run_list {
  std::uint32_t first_tile, end_tile;
  std::uint32_t first_item;  // the index of first_tile's first item
  std::uint32_t skipped;
  std::uint16_t low, high;
};

// One block's unit of work: the runs to gather, and the range [begin, begin + size) to write. If there are no runs, the
// items are in the same range of the input, and runs.first_item is the start of their segment.
struct work_item {
  run_list runs;
  std::uint32_t begin, size;
  std::uint32_t segment;

  __device__ static work_item in_input(std::uint32_t first_of_segment, std::uint32_t begin, std::uint32_t size,
                                       std::uint32_t number) {
    return {{0, 0, first_of_segment, 0, 0, 0}, begin, size, number};
  }
  [[nodiscard]] __device__ bool lies_in_input() const { return runs.end_tile == 0; }
};

// The last level stores each tile's offsets together, since the finish reads only a few of each bucket's. Earlier
// levels store each bucket's together, since the next level scans them all, twice.
enum class offset_order : std::uint8_t { by_tile, by_bucket };

// Where each bucket starts in each tile. The entry after a tile's last bucket is its size.
struct offset_table {
  std::uint16_t* entries;
  std::uint32_t tiles;  // that it has room for

  template <offset_order Order>
  [[nodiscard]] __device__ std::uint16_t& at(std::uint32_t bucket, std::uint32_t tile) const {
    return entries[Order == offset_order::by_tile ? std::size_t{tile} * radix_shape::row_length + bucket
                                                  : std::size_t{bucket} * tiles + tile];
  }
};

template <class RadixKey>
struct level_tables {
  level_segment<RadixKey>* segments;
  uint4* classifiers;     // for each segment, its classifier's table
  bool* has_one_key;      // for each segment and bucket
  std::uint32_t* starts;  // for each segment, a row of where each bucket starts: the sum of its tiles' offsets
  work_item* tiles;       // a segment's are consecutive, and may be followed by empty ones
  offset_table offsets;
};

struct alignas(16) radix_state {
  // Enough for 2^32 items in the smallest buckets, at the least fan-out.
  static constexpr int max_levels = 16;

  std::uint64_t items;       // of the input, or of its segments that are too long for a warp
  std::uint8_t first_level;  // a deferred count may be small enough to skip some
  bool is_presorted;         // set by the first level; all later kernels then exit at once
  std::uint32_t passes;      // the passes that sorting the first sample needed: the later block sorts' first guess
  std::uint32_t buckets, bucket_tickets;

  // The lengths of each level's lists.
  struct level_counts {
    std::uint32_t segments, tiles, tile_tickets;
  } at[max_levels];
};

// What the blocks that look for sorted input have found.
struct presorted_reports {
  static constexpr int max_blocks = 511;
  bool is_likely;  // otherwise the blocks have made no reports
  bool found_disorder[max_blocks];
};

// Which equal keys can be told apart, and so must keep their order.
enum class stability_need : std::uint8_t {
  none,   // integers without values, sorted on all bits
  zeros,  // such floats: only -0 and +0
  all,
};

// The arguments of presorted_check, which Onesweep uses too.
template <class Digits, class Value>
struct presorted_job {
  using key = typename Digits::stored;
  using radix_key = typename Digits::radix_key;
  using columns = item_columns<key, Value>;

  key_reader<Digits> key_of;
  columns result;
  bool keys_are_wanted;
  stability_need stability;
  int presorted_blocks = 0;
  presorted_reports* reports = nullptr;

  static constexpr bool are_plain_floats = is_plain_float_reader<Digits> && !columns::has_values;
};

// The argument of the sample sort's kernels.
template <class Digits, class Value, bool Packs>
struct radix_job : presorted_job<Digits, Value> {
  using key = typename Digits::stored;
  using radix_key = typename Digits::radix_key;
  using columns = item_columns<key, Value>;
  using buffer = std::conditional_t<Packs, packed_items<key, Value>, columns>;  // the items between two levels

  radix_shape shape{};
  radix_state* state = nullptr;
  work_item* buckets = nullptr;       // for the finish
  segment_origin* origins = nullptr;  // for each level, a list
  std::uint32_t max_segments = 0;     // in such a list
  bool has_segments = false;          // otherwise the first kernel makes the whole input its segment
  // Tables and buffers ping-pong: each level reads what the previous one wrote, and so does the finish.
  int level = 0;
  level_tables<radix_key> tables{}, above{};
  buffer target{}, source{};

  [[nodiscard]] __device__ segment_origin* origins_at(int which) const {
    return origins + std::size_t{max_segments} * which;
  }

  void go_down() {
    ++level;
    std::swap(tables, above);
    std::swap(target, source);
  }
};

// argsort's values. They count from the start of their segment.
template <class Stored>
struct index_reader {
  __device__ Stored operator[](std::int64_t index) const { return {{static_cast<unsigned_of<sizeof(Stored)>>(index)}}; }
  [[nodiscard]] __device__ Stored in_segment(std::int64_t index, std::int64_t first) const {
    return (*this)[index - first];
  }
};

// The input keys and values. Each may be a pointer or an iterator.
template <class Keys, class Values>
struct radix_input {
  Keys keys;
  Values values;
  bool keys_are_result, values_are_result;

  template <class Item>
  __device__ Item load(std::int64_t index, std::int64_t first_of_segment = 0) {
    if constexpr (bytes_of<Values> != 0) {
      return {keys[index], read_in_segment(values, index, first_of_segment)};
    } else {
      return {keys[index], {}};
    }
  }

  // Starts copying an item to shared memory.
  template <class Staged>
  __device__ __forceinline__ void start_copy(block::item_loads& loads, const Staged& staged, int to, std::int64_t index,
                                             std::int64_t first_of_segment) {
    loads.start_reading(staged.key(to), keys, index, first_of_segment);
    if constexpr (bytes_of<Values> != 0) loads.start_reading(staged.value(to), values, index, first_of_segment);
  }
};

// The start of a kernel's arrays in shared memory, which follow its fixed part. shared_layout lists them.
template <class Fixed, int FixedBytes>
__device__ unsigned char* shared_arrays() {
  static_assert(sizeof(Fixed) <= FixedBytes);
  return reinterpret_cast<unsigned char*>(&simt::shared<Fixed>()) + FixedBytes;
}

// Every kernel but the first is a programmatic dependent launch. After this call, the next one's blocks may become
// resident before this kernel ends.
__device__ inline void follow_previous_kernel() {
  simt::wait_for_previous_kernel();
  simt::let_next_kernel_start();
}

}  // namespace lockstep::detail
