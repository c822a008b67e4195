// A block-wide stable radix sort of up to 8,192 items in shared memory.
//
// The items stay in place. The sort moves one 32-bit word for each: 18 bits of its key above its 13-bit position.
//   1. Compress the keys to the bits in which they differ (key_compression.cuh).
//   2. Sort the words by the highest of those bits, in LSD passes of up to 9 bits. It makes only as many passes as it
//      expects will tell nearly all keys apart. In place of two, it first tries a bin sort (bin_sort.cuh).
//   3. Write the items out in that order, comparing each full key with its neighbour's.
//   4. Repair the few items that are out of order (ties.cuh). If there are many, start again with more passes.
#pragma once

#include <climits>
#include <cstdint>

#include <lockstep/block/bin_sort.cuh>
#include <lockstep/block/key_compression.cuh>
#include <lockstep/block/rank.cuh>
#include <lockstep/block/ties.cuh>
#include <lockstep/radix/tuning.cuh>

namespace lockstep::detail::block {

struct radix_sort_shape {
  static constexpr int rows_per_thread = 16;
  using rows = warp_rows<rows_per_thread, 4>;
  static constexpr int position_bits = 13, max_items = 1 << position_bits, max_warps = max_items / rows::per_warp;
  // During ranking, a warp's digit counters reuse the shared memory of its words.
  static constexpr int digit_bits = 9, word_bits = 2 * digit_bits, min_threads = (1 << digit_bits) / 2;
  static constexpr int min_passes = word_bits / digit_bits;
  static_assert(1 << digit_bits <= rows::per_warp && position_bits + word_bits < 32);
  // Output rows may start up to a row early, for alignment, and come in batches. So there are flags for one extra
  // batch.
  using ties = tie_flags<max_items + rows::per_batch>;

  __host__ __device__ static constexpr int words_for(int items) {
    return divide_up(items, rows::per_warp) * rows::per_warp;
  }
  static constexpr int threads_for(int items) { return larger(words_for(items) / rows_per_thread, min_threads); }
};

template <class RadixKey>
struct radix_sort_storage {
  using shape = radix_sort_shape;
  scan_storage scan;
  key_compression<RadixKey>::template storage<shape::max_warps> extremes;
  shape::ties::storage ties;
};

// `Items` has:
//   load(position)                    the item at an input position
//   key_of(item)                      its key, as an unsigned number
//   store(place, item)                writes an item to its sorted position
//   store_rows(place, size, items)    stores items[k] at place + 32k, if that is in [0, size)
//   first_place()                     0 or negative: where rows must start for their stores to be aligned
// `TriesBins` suits keys from a narrow part of their distribution, where they are spread about evenly.
template <class RadixKey, bool TriesBins = false>
class radix_sort {
  using shape = radix_sort_shape;
  using rows = shape::rows;
  static constexpr std::uint32_t positions = shape::max_items;

 public:
  // For up to n items, `words` has words_for(n) elements, and the block has at least threads_for(n) threads.
  __device__ radix_sort(radix_sort_storage<RadixKey>& storage, std::uint32_t* words, rank_method method, int passes)
      : shared_(storage), words_(words), method_(method), passes_(passes) {}

  // The number of passes that the next call will try first. It adapts to earlier calls, since one block's buckets tend
  // to be alike.
  [[nodiscard]] __device__ int passes() const { return passes_; }

  // Called by the whole block, with at least one item. The padding of the last rows must hold copies of real items.
  // Each thread's own rows must be visible to it; it reads the others only after a barrier. A barrier must separate two
  // calls.
  template <class Items>
  __device__ __forceinline__ void operator()(const Items& items, const rows& mine) {
    const bin_sort<rows> bins(words_, shared_.scan, mine);
    const bool tries_bins = TriesBins && calls_until_bins_ == 0;
    if (tries_bins) {
      bins.clear();
    } else if (TriesBins) {
      --calls_until_bins_;
    }
    std::uint32_t kept_keys[shape::rows_per_thread]{};
    const auto key_at = [&](int row) {
      const RadixKey key = items.key_of(items.load(mine.position(row)));
      if constexpr (keeps_keys) kept_keys[row] = key;
      return key;
    };
    const key_compression<RadixKey> compress(mine, key_at, shared_.extremes);
    if (compress.bits() == 0) {
#pragma unroll 2
      for (int i = items.first_place() + thread(); i < mine.size; i += threads()) {
        if (i >= 0) items.store(i, items.load(i));
      }
      return;
    }

    bool is_ordered = false;
    const bool fits_words = compress.bits() <= shape::word_bits;
    if (tries_bins && compress.bits() > shape::digit_bits && (passes_ == min_passes || fits_words)) {
      const attempt<Items> now{items, mine.size, compress, larger(compress.bits() - shape::word_bits, 0)};
      is_ordered = order_by_bins(now, mine, bins, kept_keys);
      if (is_ordered && fits_words) return write_out(now, [](auto&&...) {});
    }

    // Passes that only these keys call for do not carry over to the next call.
    int max_next_passes = INT_MAX;
    if (!is_ordered && !fits_words) {
      const int bits = bits_to_tell_apart(items, mine, compress);
      for (; any(bits > passes_ * shape::digit_bits); ++passes_) max_next_passes = smaller(max_next_passes, passes_);
    }

    for (;; is_ordered = false) {
      const attempt<Items> now{items, mine.size, compress, larger(compress.bits() - passes_ * shape::digit_bits, 0)};
      if (!is_ordered) order_words(now);
      if (fits_words) {
        if (write_in_final_order(now)) return;
      } else if (write_and_repair(now)) {
        passes_ = smaller(passes_, max_next_passes);
        return;
      }
      max_next_passes = INT_MAX;
      __syncthreads();
    }
  }

 private:
  using row_flags = shape::ties::row_flags;
  static constexpr int min_passes = shape::min_passes, batch = 4;
  // Keys of one word stay in registers for the bin sort.
  static constexpr bool keeps_keys = TriesBins && sizeof(RadixKey) == 4;
  // The code for skewed digits slows all others by 2 or 3%, which pays only for wide keys.
  static constexpr bool handles_skew = TriesBins && sizeof(RadixKey) > 4;

  template <class Items>
  struct attempt {
    const Items& items;
    int size;
    key_compression<RadixKey> compress;
    int dropped_bits;

    [[nodiscard]] __device__ auto item_in(std::uint32_t word) const {
      return items.load(static_cast<int>(word % positions));
    }
    [[nodiscard]] __device__ RadixKey short_key_in(std::uint32_t word) const {
      return compress(items.key_of(item_in(word)));
    }
  };

  // This thread's estimate of how many of the highest bits must be sorted for ties to be rare, from the closest pair
  // among a few of its keys.
  template <class Items>
  __device__ __forceinline__ int bits_to_tell_apart(const Items& items, const rows& mine,
                                                    const key_compression<RadixKey>& compress) const {
    const int margin = is_skewed_ ? tuning::spare_skewed_bits : tuning::spare_sorted_bits;
    if (!mine.warp_has(0)) return 0;
    RadixKey key[batch], closest = ~RadixKey{0};
#pragma unroll
    for (int i = 0; i < batch; ++i) {
      key[i] = compress(items.key_of(items.load(mine.position(i))));
#pragma unroll
      for (int j = 0; j < i; ++j) closest = smaller<RadixKey>(closest, (key[i] ^ key[j]) - 1);  // equal keys wrap
    }
    return compress.bits() - larger(bit_width(closest) - margin, 0);
  }

  // Gives the same words as two passes would, unless it returns false. `word` comes with the kept keys. It ends with a
  // barrier.
  template <class Items>
  __device__ __forceinline__ bool order_by_bins(const attempt<Items>& now, const rows& mine, const bin_sort<rows>& bins,
                                                std::uint32_t (&word)[shape::rows_per_thread]) {
    const auto in_word = [&](RadixKey short_key) {
      return static_cast<std::uint32_t>(short_key >> now.dropped_bits) * positions;
    };
    mine.for_each([&](int row) {
      const auto position = static_cast<std::uint32_t>(mine.position(row));
      word[row] = in_word(keeps_keys ? now.compress(word[row]) : now.short_key_in(position)) + position;
    });
    if (bins(word, in_word(now.compress.bound()) + positions)) return true;
    calls_until_bins_ = tuning::calls_after_crowded_bin;
    return false;
  }

  // The LSD passes. Keys are read only once for every three passes: the first pass takes its digit from the key, and
  // the word carries the digits of the next two. It ends with a barrier.
  template <class Items>
  __device__ __forceinline__ void order_words(const attempt<Items>& now) {
    using counters_type = digit_counters<rows, handles_skew>;
    const int end = now.compress.bits();
    // If it takes this many bits to tell a few thousand keys apart, the digits may be skewed. The first pass finds out.
    const bool may_be_skewed = handles_skew && end - now.dropped_bits > 3 * shape::digit_bits;
    std::uint32_t word[shape::rows_per_thread]{}, place[shape::rows_per_thread]{};
#pragma unroll 1
    for (int low = now.dropped_bits, word_low = low, word_end = low; low < end;) {
      const rows mine(now.size);
      const int left = end - low,
                width = left <= shape::digit_bits ? left : smaller((left + 1) >> 1, int{shape::digit_bits});
      counters_type counters(words_, sizeof(std::uint32_t) * rows::per_warp, larger(1 << width, 4), mine,
                             may_be_skewed && is_skewed_);
      const std::uint32_t first_counter = counters.first_counter(), mask = (1U << width) - 1;

      if (low > now.dropped_bits) mine.for_each([&](int row) { word[row] = words_[mine.position(row)]; });
      if (low + width <= word_end) {
        const int shift = shape::position_bits + low - word_low - 2;
        mine.for_each([&](int row) { place[row] = first_counter + (word[row] >> shift & 4 * mask); });
      } else {
        // With two passes in all, the word holds both digits, so that words can be compared in place of keys.
        word_low = end - now.dropped_bits <= shape::word_bits ? low : low + width,
        word_end = word_low + shape::word_bits;
        const auto read_key = [&](int row, std::uint32_t position) {
          const auto bits = static_cast<std::uint32_t>(now.short_key_in(position) >> low);
          place[row] = first_counter + 4 * (bits & mask);
          word[row] = (bits >> (word_low - low) & ((1U << shape::word_bits) - 1)) * positions + position;
        };
        if (low == now.dropped_bits) {
          mine.for_each([&](int row) { read_key(row, mine.position(row)); });
        } else {
          mine.for_each([&](int row) { read_key(row, word[row] % positions); });
        }
        // Padding gets the largest digits, so that it stays at the end.
        if (!mine.warp_is_full()) {
          mine.for_each([&](int row) {
            if (!mine.has(row)) word[row] |= ~(positions - 1), place[row] = first_counter + 4 * mask;
          });
        }
      }

      counters.count(place);
      const bool is_first = low == now.dropped_bits;
      counters.scan(shared_.scan, may_be_skewed && (is_first || is_skewed_));
      counters.place(place, method_);
      if (may_be_skewed && is_first) is_skewed_ = counters.has_digit_above(tuning::skewed_one_in);
      __syncthreads();
      mine.for_each([&](int row) { words_[place[row]] = word[row]; });
      __syncthreads();
      low += width;
    }
  }

  // Writes the items in the order of their words. Each warp calls check(first position, words, preceding words, items)
  // for each batch of rows. Outside the items the word is 0. There, and at the first item, the preceding word is -1.
  template <class Items, class Check>
  __device__ __forceinline__ void write_out(const attempt<Items>& now, Check check) const {
    const auto* words = reinterpret_cast<const std::int32_t*>(words_);
#pragma unroll 1
    for (int first = now.items.first_place() + 32 * batch * uniform(warp::index()); first < now.size;
         first += batch * threads()) {
      const int own = first + warp::lane();
      std::int32_t word[batch], ahead[batch];
      if (first > 0 && first + 32 * batch <= now.size) {
#pragma unroll
        for (int k = 0; k < batch; ++k) word[k] = words[own + 32 * k], ahead[k] = words[own + 32 * k - 1];
      } else {
#pragma unroll
        for (int k = 0; k < batch; ++k) {
          const auto place = static_cast<unsigned>(own + 32 * k), size = static_cast<unsigned>(now.size);
          word[k] = place < size ? words[place] : 0;
          ahead[k] = place < size && place > 0 ? words[place - 1] : -1;
        }
      }
      decltype(now.item_in(0)) item[batch];
#pragma unroll
      for (int k = 0; k < batch; ++k) item[k] = now.item_in(word[k]);
      now.items.store_rows(own, now.size, item);
      check(first, word, ahead, item);
    }
  }

  // For keys that fit the words entirely. The words must then be strictly increasing, and misplaced padding shows too,
  // since it is negative. Only an out-of-order atomic ranking can fail this check. Returns whether the items are
  // sorted. It contains a barrier.
  template <class Items>
  __device__ __forceinline__ bool write_in_final_order(const attempt<Items>& now) {
    bool is_wrong = false;
    write_out(now, [&](int /*first*/, const auto& word, const auto& ahead, const auto& /*item*/) {
#pragma unroll
      for (int k = 0; k < batch; ++k) is_wrong |= word[k] <= ahead[k];
    });
    if (!any(is_wrong)) return true;
    method_ = rank_method::match;
    return false;
  }

  // Gets each item's key and the preceding item's. Lane 0 gets the latter from lane 31 of the previous row.
  template <class Items, class Item>
  __device__ __forceinline__ void read_neighbours(const attempt<Items>& now, int first, const Item (&item)[batch],
                                                  RadixKey (&key)[batch], RadixKey (&key_ahead)[batch]) const {
    const RadixKey before = now.items.key_of(now.item_in(first > 0 ? words_[first - 1] : 0));
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      key[k] = now.items.key_of(item[k]);
      const RadixKey sent = warp::lane() < 31 ? key[k] : k > 0 ? key[k - 1] : before;
      key_ahead[k] = warp::shuffle(words_of<RadixKey>::from(sent), (warp::lane() + 31) % 32).value();
    }
  }

  struct findings {
    bool is_wrong = false;         // the atomic ranking was not stable
    bool needs_last_pass = false;  // with one pass fewer, two different keys would tie
  };

  // After exactly two passes the words hold all the sorted bits, so comparing words finds the ties.
  template <class Items>
  __device__ __forceinline__ findings write_and_flag_by_words(const attempt<Items>& now) const {
    findings found;
    write_out(now, [&](int first, const auto& word, const auto& ahead, const auto& item) {
      RadixKey key[batch], key_ahead[batch];
      read_neighbours(now, first, item, key, key_ahead);
      row_flags flags[batch];
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        const bool is_tied = static_cast<std::uint32_t>(word[k] ^ ahead[k]) < positions;
        found.is_wrong |= word[k] <= ahead[k];
        flags[k] = {__ballot_sync(all_lanes, is_tied), __ballot_sync(all_lanes, is_tied & (key[k] < key_ahead[k]))};
      }
      store_flags(first - now.items.first_place(), flags);
    });
    return found;
  }

  // After more passes the words lack some of the sorted bits, so ties are found from the keys. Flagging too many ties
  // is harmless, so the cheaper test on words is kept if three passes have left a batch in order.
  template <class Items>
  __device__ __forceinline__ findings write_and_flag_by_keys(const attempt<Items>& now) const {
    // Sorting all bits leaves nothing to repair, and the passes for skewed keys are well predicted without feedback.
    const bool needs_no_flags = is_skewed_ && now.dropped_bits == 0;
    findings found;
    write_out(now, [&](int first, const auto& word, const auto& ahead, const auto& item) {
      RadixKey key[batch], key_ahead[batch];
      read_neighbours(now, first, item, key, key_ahead);
      row_flags flags[batch];
      std::uint32_t any_inverted = 0;
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        const bool is_tied = static_cast<std::uint32_t>(word[k] ^ ahead[k]) < positions,
                   is_equal = key[k] == key_ahead[k];
        found.is_wrong |= (word[k] < 0) | (is_equal & (word[k] <= ahead[k]));
        found.needs_last_pass |= is_tied & !is_equal & (passes_ == min_passes + 1);
        flags[k] = {__ballot_sync(all_lanes, is_tied),
                    __ballot_sync(all_lanes, (ahead[k] >= 0) & (key[k] < key_ahead[k]))};
        any_inverted |= flags[k].inverted;
      }
      if (any_inverted != 0 || (passes_ > min_passes + 1 && !needs_no_flags)) {
        const int dropped_by_fewer = larger(now.compress.bits() - (passes_ - 1) * shape::digit_bits, 0);
#pragma unroll
        for (int k = 0; k < batch; ++k) {
          const RadixKey differing = now.compress(key[k]) ^ now.compress(key_ahead[k]);
          flags[k].tied = __ballot_sync(all_lanes, (ahead[k] >= 0) & (differing >> now.dropped_bits == 0));
          found.is_wrong |= (flags[k].inverted & ~flags[k].tied) != 0;
          found.needs_last_pass |= (differing != 0) & (differing >> dropped_by_fewer == 0);
        }
      }
      store_flags(first - now.items.first_place(), flags);
    });
    return found;
  }

  __device__ __forceinline__ void store_flags(int first, const row_flags (&flags)[batch]) const {
    if (warp::lane() > 0) return;
#pragma unroll
    for (int k = 0; k < batch; ++k) shared_.ties.flags[first / 32 + k] = flags[k];
  }

  // Returns whether the items are sorted, and sets the passes for the next try or the next call. It contains barriers.
  template <class Items>
  __device__ __forceinline__ bool write_and_repair(const attempt<Items>& now) {
    if (thread() == 0) shared_.ties.listed = 0;
    const findings found = passes_ == min_passes ? write_and_flag_by_words(now) : write_and_flag_by_keys(now);
    const int threads_in_need = uniform(__syncthreads_count(found.needs_last_pass)), origin = now.items.first_place();
    const typename shape::ties ties(shared_.ties, divide_up(now.size - origin, 32));
    if (any(!ties.list_ties() || found.is_wrong)) {
      if (any(found.is_wrong)) {
        method_ = rank_method::match;
      } else {
        passes_ *= 2;  // too many passes cost less than failing again, and later calls lower the number
      }
      return false;
    }
    ties.for_each_listed([&](int listed_place, int begin, int end) {
      const std::uint32_t* words = words_ + origin;
      const auto item = now.item_in(words[listed_place]);
      const RadixKey key = now.items.key_of(item);
      int place = origin + begin;
#pragma unroll 4
      for (int other = begin; other < end; ++other) {
        const RadixKey other_key = now.items.key_of(now.item_in(words[other]));
        place += other_key < key || (other_key == key && words[other] < words[listed_place]) ? 1 : 0;
      }
      now.items.store(place, item);
    });
    const int one_in =
        passes_ == min_passes + 1 ? tuning::needing_third_pass_one_in : tuning::needing_later_pass_one_in;
    if (uniform(shared_.ties.listed) > shape::ties::max_ranked * tuning::many_repairs_percent / 100) {
      ++passes_;
    } else if (threads_in_need * one_in < threads()) {
      passes_ = larger(passes_ - 1, min_passes);
    }
    return true;
  }

  radix_sort_storage<RadixKey>& shared_;
  std::uint32_t* words_;
  rank_method method_;
  int passes_;
  int calls_until_bins_ = 0;
  bool is_skewed_ = false;
};

}  // namespace lockstep::detail::block
