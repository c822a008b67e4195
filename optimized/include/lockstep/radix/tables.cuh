// What the sample sort's kernels hand to each other, in scratch. Each kernel writes all that a later one reads, so the
// scratch may hold anything at the start.
//
// A level splits each of its segments into buckets, which are the next level's segments. It does not move an item to
// its bucket. It orders each tile by bucket, writes it back in one piece, and notes in a row of offsets where each
// bucket starts in it. A bucket is thus one run in each tile of its segment, and whoever wants it gathers those runs.
//
// A segment of the input enters at the level that its size needs, so that all segments leave the last level together.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <lockstep/block/load_store.cuh>
#include <lockstep/radix/key_bits.cuh>
#include <lockstep/radix/plan.cuh>
#include <lockstep/radix/splitters.cuh>

namespace lockstep::detail {

enum class segment_kind : std::uint8_t {
  split_by_search,
  split_evenly,
  one_key,  // so it is in order, and its level copies it to the result
  done,     // it is empty, or an earlier level has copied it
};

template <class Whole>
struct level_segment {
  even_split<Whole> even;
  std::uint32_t begin, size;
  std::uint32_t wanted_end;  // buckets that start here or later are left out of the result
  std::uint32_t first_tile;
  std::uint8_t way_bits;
  segment_kind kind;

  [[nodiscard]] __device__ bool is_split() const { return kind < segment_kind::one_key; }
};

// An entry in a level's list of segments: one bucket of a segment of the level above, or a segment of the input. That
// is like the only bucket of a parent that has no tiles.
struct alignas(16) segment_origin {
  static constexpr std::uint32_t input = ~0U;

  std::uint32_t parent;
  std::uint32_t begin, size, wanted_end, parent_first_tile;  // of the parent
  std::uint32_t first_tile;                                  // of its first bucket
  std::uint16_t bucket, ways;
  std::uint32_t early_way_bits;

  __device__ static segment_origin of_input(std::uint32_t begin, std::uint32_t size, std::uint32_t wanted,
                                            std::uint32_t first_tile, const radix_shape& shape) {
    const auto early_bits = static_cast<std::uint32_t>(shape.early_way_bits_for(size));
    return {input, begin, size, begin + smaller(wanted, size), 0, first_tile, 0, 1, early_bits};
  }
};

// Buckets [low, high) of tiles [first_tile, end_tile), without their first `skipped` items.
struct run_list {
  std::uint32_t first_tile, end_tile;
  std::uint32_t first_item;  // where first_tile lies
  std::uint32_t skipped;
  std::uint16_t low, high;
};

// The items that one block works on, and where they go. With no runs they lie at the same place in the input, and
// runs.first_item is where their segment starts.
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

template <class Whole>
struct level_tables {
  level_segment<Whole>* segments;
  Whole* splitters;        // for each segment, a search tree
  bool* has_one_key;       // for each segment and bucket
  std::uint32_t* starts;   // for each segment, a row of where each bucket starts: the sum of its tiles' offsets
  work_item* tiles;        // a segment's are consecutive, and may be followed by empty ones
  std::uint16_t* offsets;  // for each tile, a row
};

struct alignas(16) radix_state {
  // Enough for 2^32 items in the smallest buckets, at the least fan-out.
  static constexpr int most_levels = 16;

  std::uint64_t items;       // of the input, or of its segments that are too long for a warp
  std::uint8_t first_level;  // a deferred count may be small enough to skip some
  bool is_presorted;         // the first level finds that out, and the kernels after it have nothing to do
  std::uint32_t passes;      // what the first sample needed, which is where the later block sorts start
  std::uint32_t buckets, buckets_drawn;

  // The lengths of each level's lists.
  struct level_counts {
    std::uint32_t segments, tiles, tiles_drawn;
  } at[most_levels];
};

// What the blocks that look for sorted input have found.
struct presorted_reports {
  static constexpr int most_blocks = 511;
  bool is_likely;  // otherwise the blocks have made no reports
  bool found_disorder[most_blocks];
};

// All that the look for sorted input needs. Onesweep has one too.
template <class Digits, class Value>
struct presorted_job {
  using key = typename Digits::stored;
  using whole = typename Digits::whole;
  using columns = item_columns<key, Value>;

  key_reader<Digits> key_of;
  columns result;
  bool keys_are_wanted;
  bool ties_show;  // false for whole integers without values, whose order among equals nobody can see
  int presorted_blocks = 0;
  presorted_reports* reports = nullptr;
};

// The argument of the sample sort's kernels.
template <class Digits, class Value, bool Packs>
struct radix_job : presorted_job<Digits, Value> {
  using key = typename Digits::stored;
  using whole = typename Digits::whole;
  using columns = item_columns<key, Value>;
  using buffer = std::conditional_t<Packs, packed_items<key, Value>, columns>;  // the items between two levels

  radix_shape shape{};
  radix_state* state = nullptr;
  work_item* buckets = nullptr;       // for the finish
  segment_origin* origins = nullptr;  // for each level, a list
  std::uint32_t most_segments = 0;    // in such a list
  bool has_segments = false;          // otherwise the first kernel makes the whole input its segment
  // Two of each are used in turn: a level reads what the level above it wrote. The finish comes below the last level.
  int level = 0;
  level_tables<whole> tables{}, above{};
  buffer target{}, source{};

  [[nodiscard]] __device__ segment_origin* origins_at(int which) const {
    return origins + std::size_t{most_segments} * which;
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

template <class Column>
__device__ auto read_in_segment(Column& column, std::int64_t index, [[maybe_unused]] std::int64_t first_of_segment) {
  if constexpr (requires { column.in_segment(index, index); }) {
    return column.in_segment(index, first_of_segment);
  } else {
    return column[index];
  }
}

// Each may be a pointer or an iterator.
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

  // Copies an item to shared memory, past the registers where it can.
  template <class Staged>
  __device__ __forceinline__ void start_copy(block::item_loads& loads, const Staged& staged, int to, std::int64_t index,
                                             std::int64_t first_of_segment) {
    const auto copy = [&]<class Column>(auto& shared, Column& column) {
      if constexpr (std::is_pointer_v<Column>) {
        loads.start(shared, column[index]);
      } else {
        shared = read_in_segment(column, index, first_of_segment);
      }
    };
    copy(staged.key(to), keys);
    if constexpr (bytes_of<Values> != 0) copy(staged.value(to), values);
  }
};

// A kernel's shared memory: its fixed part, and the arrays of shared_layout behind that.
template <class Fixed, int FixedBytes>
__device__ unsigned char* shared_arrays() {
  static_assert(sizeof(Fixed) <= FixedBytes);
  return reinterpret_cast<unsigned char*>(&simt::shared<Fixed>()) + FixedBytes;
}

// Each kernel but the first is a dependent launch, so it is already in place when the one before it ends.
__device__ inline void follow_previous_kernel() {
  simt::wait_for_previous_kernel();
  simt::let_next_kernel_start();
}

}  // namespace lockstep::detail
