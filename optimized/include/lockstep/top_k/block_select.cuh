// A block finds the k least of any number of keys, in one reading.
//
// It keeps a threshold that k keys are known not to pass, and collects the keys within it in shared memory. When these
// candidates grow many, a radix select among them lowers the threshold. After the first tiles, few keys are candidates.
// A candidate is a key above its position. So no two are equal, and ties go to the lowest position.
#pragma once

#include <cstdint>

#include <lockstep/block/radix_sort.cuh>
#include <lockstep/grid/sample.cuh>
#include <lockstep/radix/splitters.cuh>
#include <lockstep/top_k/plan.cuh>

namespace lockstep::detail::block {

template <class Whole>
class select_least {
  using candidate = unsigned_of<2 * sizeof(Whole)>;
  static constexpr int block_threads = top_k_shape::threads, block_warps = block_threads / 32;
  static constexpr int rows = top_k_shape::key_bytes_per_thread / sizeof(Whole), tile = rows * block_threads;
  static constexpr candidate no_threshold = ~candidate{0};

 public:
  struct storage {
    radix_sort_storage<candidate> sort;
    candidate least[block_warps], greatest[block_warps];
    std::uint32_t count;
    struct found_bin {
      std::uint32_t number, before, count;
    } bin;
  };

 private:
  // The candidates as the block sort sees them.
  struct sorted_candidates {
    const select_least& owner;

    [[nodiscard]] __device__ static int first_place() { return 0; }
    [[nodiscard]] __device__ candidate load(int position) const { return owner.candidates_[position]; }
    [[nodiscard]] __device__ static candidate key_of(candidate given) { return given; }
    __device__ void store(int place, candidate given) const { owner.place(static_cast<std::uint32_t>(place), given); }
    template <int Rows>
    __device__ void store_rows(int place, int size, const candidate (&given)[Rows]) const {
#pragma unroll
      for (int row = 0; row < Rows; ++row) {
        if (place + 32 * row < size) store(place + 32 * row, given[row]);
      }
    }
  };

 public:
  __device__ select_least(const top_k_shape& shape, storage& shared, unsigned char* arrays)
      : shape_(shape),
        shared_(shared),
        words_(reinterpret_cast<std::uint32_t*>(arrays)),
        candidates_(reinterpret_cast<candidate*>(words_ + shape.words())) {}

  // By the whole block. with_keys(load) calls load(key_at), where key_at(position) gives a key. A barrier must come
  // before it, and it ends with one.
  template <class WithKeys>
  __device__ __forceinline__ void operator()(std::uint32_t size, WithKeys with_keys) const {
    candidate guess = no_threshold;
    if (shape_.k > top_k_shape::most_estimated && size > shape_.most_sorted()) guess = guess_threshold(size, with_keys);
    std::uint32_t count = 0;
#pragma unroll 1
    for (; count < smaller(shape_.k, size); guess = no_threshold) count = read_keys(size, with_keys, guess);
    put_in_order(count);
  }

  // Where the least keys are, in order. There are k, or as many as there were keys.
  [[nodiscard]] __device__ std::uint32_t* positions() const {
    return reinterpret_cast<std::uint32_t*>(candidates_ + shape_.room);
  }

 private:
  // Returns the number of candidates, which is at most most_sorted(). It is below k if `threshold` was too low.
  template <class WithKeys>
  __device__ __forceinline__ std::uint32_t read_keys(std::uint32_t size, WithKeys with_keys,
                                                     candidate threshold) const {
    __syncthreads();
    if (thread() == 0) shared_.count = 0;
    __syncthreads();
    bool has_overflowed = false;
#pragma unroll 1
    for (std::uint32_t first = 0; first < size;) {
      Whole keys[rows]{};
      with_keys([&](auto key_at) { load(keys, first, size, key_at); });
      if (has_overflowed ? shape_.k <= block_threads : first == 0 && shape_.k <= top_k_shape::most_estimated)
        threshold = smaller(threshold, estimate(keys, first, size));
      const std::uint32_t most_kept = size - first <= tile ? shape_.most_sorted() : shape_.many();
      const bool has_many = any(collect(keys, first, size, threshold) > most_kept);
      if (!has_many && size - first > tile) {
        first += tile;
        continue;
      }

      // If some candidates found no room, the tile is read again under the new threshold.
      const std::uint32_t count = uniform(shared_.count);
      const bool overflows = count > shape_.room;
      if (count > most_kept) {
        threshold = select(smaller(count, shape_.room), shape_.k, shape_.slack());
        keep(smaller(count, shape_.room), threshold, overflows ? first : size);
      }
      has_overflowed |= overflows;
      if (!overflows) first += smaller<std::uint32_t>(size - first, tile);
    }
    return uniform(shared_.count);
  }

  // The key of a sample that k of all keys are within, unless the sample is three deviations off. It holds barriers.
  template <class WithKeys>
  __device__ __forceinline__ candidate guess_threshold(std::uint32_t size, WithKeys with_keys) const {
    constexpr std::uint32_t samples = top_k_shape::samples;
    const float expected = static_cast<float>(shape_.k) * samples / static_cast<float>(size);
    const auto wanted = static_cast<std::uint32_t>(expected + 3 * sqrtf(expected)) + 2;
    if (size < 2 * samples || wanted >= samples) return no_threshold;
    const std::uint32_t stride = size / samples;
    with_keys([&](auto key_at) {
      candidate drawn[samples / block_threads];
#pragma unroll
      for (std::uint32_t k = 0; k < samples / block_threads; ++k) {
        const std::uint32_t number = k * block_threads + threadIdx.x,
                            position = number * stride + scattered(number, stride);
        drawn[k] = join(key_at(position), position);
      }
#pragma unroll
      for (std::uint32_t k = 0; k < samples / block_threads; ++k)
        candidates_[k * block_threads + threadIdx.x] = drawn[k];
    });
    return select(samples, wanted, wanted / 16);
  }

  __device__ static candidate join(Whole key, std::uint32_t position) { return candidate{key} << 32 | position; }

  template <class KeyAt>
  __device__ __forceinline__ static void load(Whole (&keys)[rows], std::uint32_t first, std::uint32_t size,
                                              KeyAt key_at) {
    const std::int64_t own = first + thread();
    if (size - first >= tile) {
#pragma unroll
      for (int row = 0; row < rows; ++row) keys[row] = key_at(own + row * block_threads);
    } else {
      // Past the end a thread loads the last key again. Branches would keep its loads from overlapping.
      const int last = static_cast<int>(size - first) - 1 - thread();
      const auto load_rows = [&](int begin, int end) {
#pragma unroll
        for (int row = begin; row < end; ++row) keys[row] = key_at(own + smaller(row * block_threads, last));
      };
      load_rows(0, rows / 4);
      if (size - first > tile / 4) load_rows(rows / 4, rows);
#pragma unroll
      for (int row = 0; row < rows; ++row) keys[row] = row * block_threads <= last ? keys[row] : ~Whole{0};
    }
  }

  __device__ __forceinline__ static Whole least_of(const Whole (&keys)[rows]) {
    Whole least = keys[0];
#pragma unroll
    for (const Whole key : keys) least = smaller(least, key);
    return least;
  }

  // A threshold from one tile alone: each warp finds one that its share of k lanes' least keys are within. On random
  // keys it lets about 2k through. It holds a barrier.
  __device__ __forceinline__ candidate estimate(const Whole (&keys)[rows], std::uint32_t first,
                                                std::uint32_t size) const {
    const Whole least = least_of(keys);
    const std::uint32_t position = first + thread();
    const candidate own = position < size ? join(least, least == keys[0] ? position : ~0U) : no_threshold;
    auto* of_threads = reinterpret_cast<candidate*>(words_);
    of_threads[thread()] = own;
    __syncwarp();
    std::uint32_t rank = 0;
#pragma unroll
    for (int lane = 0; lane < 32; ++lane) rank += of_threads[32 * warp::index() + lane] < own ? 1 : 0;
    const candidate of_warp = ~warp::least(rank * block_warps < shape_.k ? ~own : no_threshold);
    if (warp::lane() == 0) shared_.greatest[warp::index()] = of_warp;
    __syncthreads();
    return ~warp::least(~shared_.greatest[warp::lane() % block_warps]);
  }

  // A bit for each row whose key is at most `most`.
  __device__ __forceinline__ static std::uint32_t rows_within(const Whole (&keys)[rows], Whole most) {
    std::uint32_t found = 0;
#pragma unroll
    for (int row = 0; row < rows; ++row) found |= keys[row] <= most ? 1U << row : 0;
    return found;
  }

  // A bit for each of this thread's rows that lies at `last` or before.
  __device__ static std::uint32_t rows_up_to(std::uint32_t last, std::uint32_t first) {
    const std::uint32_t own = first + thread();
    return last < own ? 0 : ~0U >> (31 - smaller((last - own) / block_threads, 31U));
  }

  // Returns how many candidates there were after this warp's.
  __device__ __forceinline__ std::uint32_t collect(const Whole (&keys)[rows], std::uint32_t first, std::uint32_t size,
                                                   candidate threshold) const {
    // A key that equals the threshold's is a candidate only up to the threshold's position.
    const auto key = static_cast<Whole>(threshold >> 32);
    const auto position = static_cast<std::uint32_t>(threshold);
    const bool is_past = position < first;
    if (!__any_sync(all_lanes, is_past ? least_of(keys) < key : least_of(keys) <= key)) return 0;
    std::uint32_t found = rows_within(keys, is_past ? key - 1 : key) & rows_up_to(size - 1, first);
    if (position - first < tile) found &= rows_up_to(position, first) | (key > 0 ? rows_within(keys, key - 1) : 0);

    const std::uint32_t through_own = warp::inclusive_sum<std::uint32_t>(__popc(found));
    std::uint32_t slot = warp::lane() == 31 ? atomicAdd(&shared_.count, through_own) : 0;
    const std::uint32_t end = __shfl_sync(all_lanes, slot + through_own, 31), of_warp = warp::any_bits_of_word(found);
    slot = __shfl_sync(all_lanes, slot, 31) + through_own - __popc(found);
    // Keys past the room are dropped, from the last row back.
    if (slot >= shape_.room) found = 0;
    while (found != 0 && slot + __popc(found) > shape_.room) found ^= 1U << highest_bit(found);
    const std::uint32_t own = opaque(first + thread());
    constexpr int batch = 4;
#pragma unroll
    for (int first_row = 0; first_row < rows; first_row += batch) {
      if ((of_warp >> first_row) % (1 << batch) == 0) continue;
#pragma unroll
      for (int row = first_row; row < first_row + batch; ++row) {
        if ((found >> row & 1) != 0) candidates_[slot++] = join(keys[row], own + row * block_threads);
      }
    }
    return end;
  }

  // A threshold that `wanted` candidates are within, and at most `slack` more. Each step of this radix select counts
  // those of a range in bins of equal width, and goes on with the bin that holds the last wanted. It holds barriers.
  [[nodiscard]] __device__ candidate select(std::uint32_t count, std::uint32_t wanted, std::uint32_t slack) const {
    candidate low = no_threshold, high = 0;
#pragma unroll 2
    for (auto i = threadIdx.x; i < count; i += block_threads)
      low = smaller(low, candidates_[i]), high = larger(high, candidates_[i]);
    low = warp::least(low), high = ~warp::least(~high);
    if (warp::lane() == 0) shared_.least[warp::index()] = low, shared_.greatest[warp::index()] = high;
    auto& own_bins = reinterpret_cast<uint4*>(words_)[thread()];
    own_bins = uint4{};
    __syncthreads();
    low = warp::least(shared_.least[warp::lane() % block_warps]);
    high = ~warp::least(~shared_.greatest[warp::lane() % block_warps]);

#pragma unroll 1
    while (true) {
      const int shift = larger(bit_width<candidate>(high - low) - top_k_shape::bin_bits, 0);
#pragma unroll 2
      for (auto i = threadIdx.x; i < count; i += block_threads) {
        if (const candidate above = candidates_[i] - low; above <= high - low)
          atomicAdd(words_ + static_cast<std::uint32_t>(above >> shift), 1U);
      }
      __syncthreads();
      const std::uint32_t counts[] = {own_bins.x, own_bins.y, own_bins.z, own_bins.w};
      own_bins = uint4{};
      exclusive_sum sum(shared_.sort.scan);
      sum.supply(counts[0] + counts[1] + counts[2] + counts[3]);
      __syncthreads();
      std::uint32_t before = sum.before(block_warps);
#pragma unroll
      for (std::uint32_t i = 0; i < 4; before += counts[i++]) {
        if (before < wanted && wanted <= before + counts[i]) shared_.bin = {4 * threadIdx.x + i, before, counts[i]};
      }
      __syncthreads();
      const auto bin = shared_.bin;
      low += candidate{bin.number} << shift;
      high = low + smaller<candidate>(high - low, (candidate{1} << shift) - 1);
      wanted -= bin.before;
      if (uniform(bin.count - wanted) <= slack) return high;
    }
  }

  // Drops the candidates that are past the threshold, or at `end` or later. It ends with a barrier.
  __device__ void keep(std::uint32_t count, candidate threshold, std::uint32_t end) const {
    constexpr int batch = 4;
    if (thread() == 0) shared_.count = 0;
#pragma unroll 1
    for (std::uint32_t first = 0; first < count; first += batch * block_threads) {
      candidate own[batch];
      bool stays[batch];
      std::uint32_t staying = 0;
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        const std::uint32_t i = first + k * block_threads + threadIdx.x;
        own[k] = i < count ? candidates_[i] : 0;
        stays[k] = i < count && own[k] <= threshold && static_cast<std::uint32_t>(own[k]) < end;
        staying += stays[k] ? 1 : 0;
      }
      __syncthreads();
      const std::uint32_t through_own = warp::inclusive_sum(staying);
      std::uint32_t slot = warp::lane() == 31 ? atomicAdd(&shared_.count, through_own) : 0;
      slot = __shfl_sync(all_lanes, slot, 31) + through_own - staying;
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        if (stays[k]) candidates_[slot++] = own[k];
      }
    }
    __syncthreads();
  }

  __device__ void place(std::uint32_t rank, candidate given) const {
    if (rank < shape_.k) positions()[rank] = static_cast<std::uint32_t>(given);
  }

  // It ends with a barrier.
  __device__ __forceinline__ void put_in_order(std::uint32_t count) const {
    if (count > top_k_shape::most_ranked) {
      const radix_sort_shape::rows mine(static_cast<int>(count));
      if (const int padding = mine.size + thread(); padding < mine.padded_size()) candidates_[padding] = candidates_[0];
      __syncthreads();
      radix_sort<candidate> sort(shared_.sort, words_, rank_method::atomic, radix_sort_shape::least_passes + 1);
      sort(sorted_candidates{*this}, mine);
    } else if (threadIdx.x < count) {
      const candidate own = candidates_[thread()];
      std::uint32_t rank = 0;
#pragma unroll 8
      for (std::uint32_t i = 0; i < count; ++i) rank += candidates_[i] < own ? 1 : 0;
      place(rank, own);
    }
    __syncthreads();
  }

  const top_k_shape& shape_;
  storage& shared_;
  std::uint32_t* words_;
  candidate* candidates_;
};

}  // namespace lockstep::detail::block
