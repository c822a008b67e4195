// What the sort by prefixes keeps in shared memory and in scratch.
#pragma once

#include <cstdint>

#include <lockstep/sort/job.cuh>
#include <lockstep/sort/spread.cuh>
#include <lockstep/sort/zeros.cuh>

namespace lockstep::detail {

inline constexpr int prefix_threads = 1024, most_prefixes = digit_values * digit_values;

// Cuts the codes into ranges of equal width, which are numbered by their prefixes. Those outside the span count as its
// ends.
template <class Code>
struct prefix_plan {
  key_spread<Code> spread;
  int prefixes = 0;  // a multiple of 256

  [[nodiscard]] __device__ std::uint32_t word_of(Code code) const {
    return spread.top_word(smaller<Code>(larger(code, spread.least) - spread.least, spread.span));
  }
  [[nodiscard]] __device__ std::uint32_t prefix_of(Code code) const { return __umulhi(word_of(code), spread.scale); }

  // The least word that has this prefix.
  [[nodiscard]] __device__ std::uint64_t first_word(std::uint32_t prefix) const {
    return divide_up<std::uint64_t>(std::uint64_t{prefix} << 32, spread.scale);
  }
};

// Places [begin, begin + size) of the result hold the codes of neighbouring prefixes. Their words start at
// `first_word`, and `scale` spreads them over the bins.
struct alignas(16) prefix_group {
  std::uint32_t begin, size, first_word, scale;
};

// The kernel starts by zeroing it.
struct prefix_board {
  // One for each prefix, and then one for each upper digit.
  static constexpr int buckets = most_prefixes + digit_values;

  alignas(128) std::uint32_t listed;  // of the groups
  alignas(128) std::uint32_t overflows;
  zero_board zeros;
  alignas(128) std::uint32_t sizes[buckets];
  std::uint32_t from_front[buckets], from_back[buckets];  // what the blocks have claimed
};

template <class Code>
struct prefix_scratch {
  prefix_plan<Code>* plan;
  prefix_board* board;
  prefix_group* groups;
  zero_scratch zeros;
};

struct prefix_shape {
  static constexpr std::uint32_t most_items = (1U << 31) - (1U << 24);

  std::uint32_t most_in_group;
  std::uint32_t least_items = 2;
  bool is_forced;
};

// It is filled from its first whole sector on, and wraps around to the `lead` places before that.
template <class Code>
struct alignas(16) scatter_bucket {
  Code* places;
  std::uint32_t size, lead;
};

template <class Code>
struct alignas(16) prefix_shared {
  static constexpr int threads = prefix_threads;
  static constexpr int tile_rows = 64 / sizeof(Code), per_sector = 32 / sizeof(Code);
  static constexpr int most_tallied = most_prefixes * 3 / 4;

  prefix_plan<Code> plan;
  Code extremes[2][32], differing[32];
  std::uint32_t warp_totals[32], warp_notes[32];
  copy_barrier copying;

  // The segments that a pass reads, and where each would end if they lay side by side with their fixed costs.
  std::uint32_t segment_begins[digit_values], segment_sizes[digit_values], work_ends[digit_values];

  union alignas(16) {
    struct {
      std::uint32_t of_prefix[most_tallied + 4], of_digit[digit_values];
    } tally;
    struct {
      alignas(16) std::uint32_t counters[2][digit_values + 1][32];
      alignas(16) Code staged[threads * tile_rows + 2 * digit_values * per_sector];
      scatter_bucket<Code> buckets[digit_values];
      alignas(16) unsigned char arriving[threads * tile_rows * sizeof(Code) + staging_slack];
    } tile;
    struct {
      std::uint32_t ends[digit_values];
      std::uint16_t next[digit_values];
      bool is_first[digit_values];
    } listing;
  };
};

template <class Code>
struct alignas(16) group_shared {
  // A lane's stretch of a group is an odd number of pairs, which keeps the lanes in different banks. The outer lanes of
  // a warp only repeat their neighbours' work. A group may start anywhere within a vector.
  static constexpr int stretch = sizeof(Code) == 4 ? 18 : 10, most_in_group = 32 * 30 * stretch - 4;
  // More bins cost more to clear and add up than they save in swaps.
  static constexpr int bin_vectors = 3, bin_count = 4 * bin_vectors * prefix_threads;

  prefix_plan<Code> plan;
  Code differing[32];
  std::uint32_t warp_totals[32], warp_notes[32];
  std::uint32_t items;
  prefix_group upcoming[prefix_threads];  // an empty one ends them

  union alignas(16) {
    std::uint32_t bins[bin_count + 32];
    struct {
      ranking_storage<prefix_threads> ranking;
      tile_entry entries[1 + most_in_group];
    } by_digits;
  };
  alignas(16) Code codes[most_in_group + 34 * stretch];
};

// Counters hold bytes where they can, which saves an instruction for each key.
template <class T>
__device__ T& at_byte(void* array, std::uint32_t byte) {
  return *reinterpret_cast<T*>(static_cast<unsigned char*>(array) + byte);
}

}  // namespace lockstep::detail
