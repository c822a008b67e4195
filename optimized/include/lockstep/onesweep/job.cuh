// A sort's job, which holds the arguments of its kernels, and the layout of Onesweep's scratch and shared memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <lockstep/common/numbers.cuh>
#include <lockstep/onesweep/columns.cuh>
#include <lockstep/onesweep/look_back.cuh>
#include <lockstep/onesweep/ranking.cuh>
#include <lockstep/onesweep/work_list.cuh>
#include <lockstep/radix/key_bits.cuh>
#include <lockstep/radix/presorted.cuh>
#include <lockstep/radix/tuning.cuh>

namespace lockstep::detail {

// Which of a sort's buffers alias, and which it must write.
struct sort_io {
  bool input_is_result = false;  // for the keys, the values or both
  bool input_is_alternate = false;
  bool has_double_buffers = false;  // the caller's two buffers are then the result and the alternate buffer
  bool keys_are_wanted = true;      // false for argsort, which keeps keys only between passes
};

// `KeysOnly` means integer keys of up to 32 bits, sorted on all their bits, without values. Equal keys are then
// identical.
template <class Digits, class Keys, class Values, bool KeysOnly>
struct sort_job {
  using digits_type = Digits;
  static constexpr bool has_values = item_bytes_of<Values> != 0;
  static constexpr std::size_t key_bytes = item_bytes_of<Keys>, value_bytes = item_bytes_of<Values>;
  static constexpr int max_passes = Digits::width / digit_bits;

  static constexpr bool is_keys_only = KeysOnly;
  static constexpr bool only_counts = KeysOnly && key_bytes == 1;
  static constexpr bool moves_keys_as_entries = KeysOnly && !only_counts;
  // If all keys have the same upper word, Onesweep carries each value in its place.
  static constexpr bool may_pack_values = std::is_same_v<typename Keys::stored, units<std::uint64_t, 1>> &&
                                          std::is_same_v<typename Values::stored, units<std::uint32_t, 1>>;
  // If the keys differ only in one digit, Onesweep reads them once, and rebuilds them from their saved digits.
  static constexpr bool may_save_digits = is_integer_reader<Digits> && (key_bytes == 4 || key_bytes == 8) &&
                                          (std::is_same_v<typename Values::stored, units<std::uint32_t, 1>> ||
                                           std::is_same_v<typename Values::stored, units<std::uint64_t, 1>>);

  Digits digits;
  bit_range range;
  Keys keys;
  Values values;
  sort_io io;
};

// The bits that are set in some key, and those that are clear in some.
struct seen_bits {
  std::uint64_t ones, zeros;

  template <class Word>
  __device__ void add(Word key) {
    ones |= key, zeros |= ~key;
  }
  [[nodiscard]] __device__ std::uint64_t varying() const { return ones & zeros; }
};

// The global counters, in scratch. They are zeroed before the sort starts.
template <int Passes>
struct onesweep_counters {
  ticket_counters tickets;
  alignas(128) std::uint32_t finished[look_back_ring::max_slots];
  std::uint64_t totals[Passes][digit_values];
  words_of<seen_bits> seen;
  std::uint32_t counting_blocks;  // how many took part in the histogram
};

template <int Passes>
struct onesweep_tables {
  onesweep_counters<Passes> counters;
  alignas(128) presorted_reports reports;
};

// The start of a block's shared memory. The tile follows: its entries, then its keys and its values.
template <int Threads, int Passes>
struct alignas(16) sort_shared {
  std::uint64_t ticket;
  copy_barrier copying[ranking_warps<Threads>];
  std::uint64_t warp_totals[digit_values / 32];
  std::int64_t offsets[digit_values];  // for each digit: from a rank in the tile to an index in the column
  words_of<seen_bits> seen;
  bool has_one_digit[Passes];
  ranking_storage<Threads> ranking;

  // TMA copies are fastest to whole lines. Ranking needs one extra entry before the first, as a sentinel.
  static constexpr int line = 128;
  __host__ __device__ static constexpr int whole_lines(int bytes) { return divide_up(bytes, line) * line; }
  __host__ __device__ static constexpr int entries_offset() {
    return whole_lines(sizeof(sort_shared) + sizeof(tile_entry));
  }

  // Called by the whole block when it starts. Initialises each ranking warp's mbarrier, which that warp may use at
  // once.
  __device__ void prepare_copies() {
    if (const ranking_warp_tile<Threads> mine(0); mine.exists()) bulk_copy::prepare(copying[mine.number]);
  }

  __device__ tile_entry* entries() {
    return reinterpret_cast<tile_entry*>(reinterpret_cast<unsigned char*>(this) + entries_offset());
  }

  __device__ unsigned char* behind_entries(int tile) {
    return reinterpret_cast<unsigned char*>(entries()) + whole_lines(tile * int{sizeof(tile_entry)});
  }

  // The shared memory that does not grow with the tile, including the worst case of alignment padding.
  static constexpr std::size_t fixed_bytes() { return entries_offset() + 3 * line + staging_slack; }
};

// The tile sizes that the host has chosen.
struct sort_shape {
  int largest_tile;
  int one_block_items;  // up to this many, one block sorts them in shared memory
  int shared_bytes;
  bool has_two_buffers;      // otherwise the values reuse the keys' buffer, once the keys are written
  int presorted_blocks = 0;  // the blocks that checked for sorted input
  int skipped_items = 0;     // a deferred count up to this has been sorted by earlier kernels

  // For pass_kind::saved_digits.
  std::uint8_t* saved_digits = nullptr;
  int largest_tile_of_digits = 0;

  [[nodiscard]] __host__ __device__ int max_without_tiles() const { return larger(one_block_items, skipped_items); }

  [[nodiscard]] __host__ __device__ int smallest_tile() const {
    return smaller(largest_tile, int{tuning::min_good_tile});
  }
};

}  // namespace lockstep::detail
