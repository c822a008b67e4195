// Finding the stable order of keys that lie in one block's shared memory. Where they spread evenly between the least
// and the greatest, one counting pass leaves bins so small that each key ranks itself. Otherwise short keys take
// a pass for each digit, and long ones are merged.
#pragma once

#include <cstdint>

#include <lockstep/sort/digit_order.cuh>
#include <lockstep/sort/partitions/layout.cuh>
#include <lockstep/sort/partitions/merging.cuh>

namespace lockstep::detail {

// Behind the fixed part of shared memory each item has a word, and then its key. Its value later takes the place of
// both.
template <class Whole>
struct bucket_arrays {
  static constexpr int most_a_thread = 13, slack = 16 * sizeof(std::uint64_t);
  int capacity;

  [[nodiscard]] __device__ unsigned char* words() const { return simt::shared<partition_shared<Whole>>().arrays(); }
  [[nodiscard]] __device__ unsigned char* buffer() const { return words() + capacity * sizeof(std::uint64_t) + slack; }
};

template <class Reader>
class bucket_sorter {
  using whole = typename Reader::whole;
  using shared_type = partition_shared<whole>;
  static constexpr int threads = partition_threads, most = bucket_arrays<whole>::most_a_thread;
  static constexpr int position_bits = 14, bits_within_bin = 13;
  static constexpr std::uint32_t positions = 1U << position_bits;

 public:
  __device__ bucket_sorter(Reader read, bucket_arrays<whole> arrays, const typename Reader::stored* keys, int size)
      : read_(read), shared_(simt::shared<shared_type>()), words_(arrays.words()), keys_(keys), size_(size) {}

  // Leaves the result in the shared `order`. It ends with a barrier.
  __device__ void run() {
    for (int row = 0; row < rows(); ++row) bin_vectors()[row * threads + thread()] = uint4{};
    whole least = ~whole{0}, greatest = 0;
#pragma unroll 4
    for (int i = thread(); i < size_; i += threads) least = smaller(least, key(i)), greatest = larger(greatest, key(i));
    auto spread = key_spread<whole>::of_block(least, greatest, shared_.extremes);

    if (spread.span == 0) {
      for (int i = thread(); i < size_; i += threads) shared_.order[i] = static_cast<std::uint16_t>(i);
    } else {
      spread.divide_into(rows() * 4 * threads << bits_within_bin);
      const int live_bits = spread.whole_bits - spread.shift - read_.lowest_bit;
      if (!rank_in_bins(spread, live_bits < 12 + bits_within_bin)) order_any_keys<most>(spread.least, live_bits);
    }
    fence_shared_for_copies();  // values may come to lie where the order was worked out
    __syncthreads();
  }

  // The same for a sample, which is small, and known not to be even.
  __device__ void run_on_sample() {
    whole differing = 0;
    for (int i = thread(); i < size_; i += threads) differing |= key(i) ^ key(0);
    differing = warp::any_bits(differing);
    if (warp::lane() == 0) shared_.splitters[warp::index()] = differing;
    __syncthreads();
    differing = warp::any_bits(shared_.splitters[warp::lane()]) >> read_.lowest_bit;
    order_any_keys<5>(0, key_spread<whole>::whole_bits - leading_zeros(differing | 1));
    __syncthreads();
  }

 private:
  __device__ static int thread() { return static_cast<int>(threadIdx.x); }
  [[nodiscard]] __device__ whole key(int position) const { return read_(keys_[position]); }
  [[nodiscard]] __device__ uint4* bin_vectors() const { return reinterpret_cast<uint4*>(shared_.bins); }
  // A row is a vector of bins for each thread.
  [[nodiscard]] __device__ int rows() const { return size_ > 5 * threads ? 2 : 1; }

  // Calls visit(k, position) for this thread's k-th item. It is unrolled, since registers cannot be indexed.
  template <class Visit>
  __device__ void for_each_item(Visit visit) const {
#pragma unroll
    for (int k = 0; k < most; ++k) {
      if (k * threads + thread() >= size_) break;
      visit(k, k * threads + thread());
    }
  }

  // Returns false if a bin is too full. An entry has a key's bin, modulo 32, its place within that, and its position.
  __device__ bool rank_in_bins(const key_spread<whole>& spread, bool is_exact) {
    constexpr std::uint32_t arrivals = 64, fullest_bin = 48;
    std::uint32_t noted[most]{}, latest = 0;
    for_each_item([&](int k, int position) {
      const std::uint32_t part = spread.part_of(key(position));
      const std::uint32_t arrival = atomicAdd(&shared_.bins[part >> bits_within_bin], 1U);
      noted[k] = part * arrivals + arrival, latest = larger(latest, arrival);
    });
    if (block::any(latest >= fullest_bin)) return false;
    find_bin_starts();

    // From here on a thread works on the entries that lie in its slots, so that its lanes read neighbouring words.
    auto* entries = reinterpret_cast<std::uint32_t*>(words_);
    std::uint32_t* bin_at = entries + size_;
    for_each_item([&](int k, int position) {
      const std::uint32_t part = noted[k] / arrivals, bin = shared_.bins[part >> bits_within_bin];
      const std::uint32_t slot = bin % 65536 + noted[k] % arrivals;
      entries[slot] = part * positions + position, bin_at[slot] = bin;
    });
    __syncthreads();

#pragma unroll 1
    for (int slot = thread(); slot < size_; slot += threads) {
      const std::uint32_t own = entries[slot], first = bin_at[slot] % 65536, count = bin_at[slot] / 65536;
      std::uint32_t rank = first, nearest = ~0U;
      const auto compare = [&](std::uint32_t i) {
        const std::uint32_t other = i < count ? entries[first + i] : own;
        rank += other < own ? 1 : 0;
        nearest = smaller(nearest, (other ^ own) - 1);
      };
#pragma unroll
      for (std::uint32_t i = 0; i < 4; ++i) compare(i);
#pragma unroll 1
      for (std::uint32_t i = 4; i < count; ++i) compare(i);
      const auto position = static_cast<int>(own % positions);
      if (nearest < positions - 1 && !is_exact) rank = first + rank_by_keys(position, entries + first, count);
      shared_.order[rank] = static_cast<std::uint16_t>(position);
    }
    return true;
  }

  // For an item whose entry cannot tell it from another.
  __device__ std::uint32_t rank_by_keys(int position, const std::uint32_t* entries, std::uint32_t count) const {
    const whole own = key(position);
    std::uint32_t rank = 0;
#pragma unroll 1
    for (std::uint32_t i = 0; i < count; ++i) {
      const auto other = static_cast<int>(entries[i] % positions);
      rank += (other < position ? key(other) <= own : key(other) < own) ? 1 : 0;
    }
    return rank;
  }

  // Each bin's count moves to its upper half, above its start. It ends with a barrier.
  __device__ void find_bin_starts() {
    uint4 counts[2]{};
    std::uint32_t sum = 0;
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      if (row < rows()) counts[row] = bin_vectors()[thread() * rows() + row];
      sum += counts[row].x + counts[row].y + counts[row].z + counts[row].w;
    }
    std::uint32_t next = block::sum_before(sum, shared_.warp_totals);
    const auto start = [&](std::uint32_t count) {
      next += count;
      return next + count * 65535;
    };
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      const uint4 own = counts[row];
      if (row < rows())
        bin_vectors()[thread() * rows() + row] = {start(own.x), start(own.y), start(own.z), start(own.w)};
    }
    __syncthreads();
  }

  // There are at most `Most` for each thread.
  template <int Most>
  __device__ void order_any_keys(whole least, int live_bits) {
    if constexpr (sizeof(whole) == 4) {
      auto* entries = reinterpret_cast<tile_entry*>(words_);
      const std::uint16_t* order = order_by_digits<threads, sort_ranking::checked_atomic_add>(
          shared_.ranking, entries, reinterpret_cast<std::uint16_t*>(entries + size_), size_,
          divide_up(live_bits, digit_bits), [&](int pass) {
            return [&, shift = read_.lowest_bit + pass * digit_bits](int i) {
              return ((key(i) - least) >> shift) % digit_values;
            };
          });
      // The result takes the ranking's place.
      __syncthreads();
      for (int i = thread(); i < size_; i += threads) shared_.order[i] = order[i];
    } else {
      Most == 5 || size_ <= 5 * threads ? merge<5>(least, live_bits) : merge<Most>(least, live_bits);
    }
  }

  // A word has 50 bits of a key above its place in the order so far. Longer keys take a sort for each 50, from below.
  template <int Count>
  __device__ void merge(whole least, int live_bits) {
    const int first = thread() * Count;
#pragma unroll 1
    for (int done = 0; done < live_bits; done += 64 - position_bits) {
      const auto position_at = [&](int place) -> int { return done > 0 ? shared_.order[place] : place; };
      std::uint64_t words[Count];
#pragma unroll
      for (int i = 0; i < Count; ++i) {
        words[i] = padding_word;
        if (first + i >= size_) continue;
        const auto bits =
            static_cast<std::uint64_t>((key(position_at(first + i)) - least) >> (read_.lowest_bit + done));
        words[i] = bits * positions + (first + i);
      }
      merge_sort(words, divide_up(size_, Count), reinterpret_cast<std::uint64_t*>(words_));
      std::uint16_t sorted[Count];
#pragma unroll
      for (int i = 0; i < Count; ++i) sorted[i] = static_cast<std::uint16_t>(words[i] % positions);
      if (done > 0 && first < size_) {
#pragma unroll
        for (int i = 0; i < Count; ++i) sorted[i] = first + i < size_ ? shared_.order[sorted[i]] : 0;
      }
      __syncthreads();
#pragma unroll
      for (int i = 0; i < Count; ++i) {
        if (first + i < size_) shared_.order[first + i] = sorted[i];
      }
    }
  }

  Reader read_;
  shared_type& shared_;
  unsigned char* words_;
  const typename Reader::stored* keys_;
  int size_;
};

}  // namespace lockstep::detail
