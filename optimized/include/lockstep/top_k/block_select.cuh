// A block-wide selection of the k least of any number of keys, normally in one read.
//
// The block keeps a threshold that bounds the k-th least key from above.
//   1. Set the first threshold from the first tile, or for large k from a sample.
//   2. For each tile, append the keys within the threshold to a list of candidates in shared memory.
//   3. Whenever the list grows long, lower the threshold by a radix select on it, and drop the candidates above.
//   4. Sort the remaining candidates.
// After the first tiles, few keys become candidates.
#pragma once

#include <cstdint>

#include <lockstep/block/radix_sort.cuh>
#include <lockstep/grid/sample.cuh>
#include <lockstep/top_k/key_tile.cuh>
#include <lockstep/top_k/radix_select.cuh>

namespace lockstep::detail::block {

template <class RadixKey>
class select_least {
  using candidate = candidate_for<RadixKey>;
  static constexpr int block_threads = top_k_shape::threads, block_warps = top_k_shape::warps;
  static constexpr int tile = key_tile<RadixKey>::items;
  static constexpr candidate no_threshold = ~candidate{0};

 public:
  struct storage {
    radix_sort_storage<candidate> sort;
    radix_select_storage<candidate> select;
    std::uint32_t count;
  };

 private:
  // The candidates as the `Items` of block::radix_sort.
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

  // Called by the whole block. with_keys(load) calls load(key_at), where key_at(position) gives a key. A barrier must
  // come before it, and it ends with one.
  template <class WithKeys>
  __device__ __forceinline__ void operator()(std::uint32_t size, WithKeys with_keys) const {
    candidate guess = no_threshold;
    if (shape_.k > top_k_shape::max_estimated && size > shape_.max_sorted()) guess = guess_threshold(size, with_keys);
    std::uint32_t count = 0;
#pragma unroll 1
    for (; count < smaller(shape_.k, size); guess = no_threshold) count = read_keys(size, with_keys, guess);
    sort_candidates(count);
  }

  // The result: the positions of the min(k, size) least keys, in sorted order.
  [[nodiscard]] __device__ std::uint32_t* positions() const {
    return reinterpret_cast<std::uint32_t*>(candidates_ + shape_.max_candidates);
  }

 private:
  // Returns the number of candidates, which is at most max_sorted(). It is below k if the guessed `threshold` was too
  // low, and the caller then tries again without one.
  template <class WithKeys>
  __device__ __forceinline__ std::uint32_t read_keys(std::uint32_t size, WithKeys with_keys,
                                                     candidate threshold) const {
    __syncthreads();
    if (thread() == 0) shared_.count = 0;
    __syncthreads();
    bool has_overflowed = false;
#pragma unroll 1
    for (std::uint32_t first = 0; first < size;) {
      key_tile<RadixKey> keys(first, size);
      with_keys([&](auto key_at) { keys.load(key_at); });
      if (has_overflowed ? shape_.k <= block_threads : first == 0 && shape_.k <= top_k_shape::max_estimated)
        threshold = smaller(threshold, estimate(keys));
      const std::uint32_t max_kept = size - first <= tile ? shape_.max_sorted() : shape_.select_threshold_count();
      const bool has_many = any(keys.append(threshold, candidates_, shared_.count, shape_.max_candidates) > max_kept);
      if (!has_many && size - first > tile) {
        first += tile;
        continue;
      }

      // If the list overflowed, the tile is read again with the new threshold.
      const std::uint32_t count = uniform(shared_.count);
      const bool overflows = count > shape_.max_candidates;
      if (count > max_kept) {
        threshold = select(smaller(count, shape_.max_candidates), shape_.k, shape_.slack());
        compact(smaller(count, shape_.max_candidates), threshold, overflows ? first : size);
      }
      has_overflowed |= overflows;
      if (!overflows) first += smaller<std::uint32_t>(size - first, tile);
    }
    return uniform(shared_.count);
  }

  // A threshold from a sample. At least k keys are within it, unless the sample is three standard deviations off. It
  // contains barriers.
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
                            position = number * stride + hash_below(number, stride);
        drawn[k] = make_candidate(key_at(position), position);
      }
#pragma unroll
      for (std::uint32_t k = 0; k < samples / block_threads; ++k)
        candidates_[k * block_threads + threadIdx.x] = drawn[k];
    });
    return select(samples, wanted, wanted / 16);
  }

  // A safe threshold from one tile. Each warp finds the ceil(k / warps)-th least of its lanes' minima, and the block
  // takes the greatest of those. On random keys about 2k pass it. It contains a barrier.
  __device__ __forceinline__ candidate estimate(const key_tile<RadixKey>& keys) const {
    const candidate own = keys.bound_on_least();
    auto* of_threads = reinterpret_cast<candidate*>(words_);
    of_threads[thread()] = own;
    __syncwarp();
    std::uint32_t rank = 0;
#pragma unroll
    for (int lane = 0; lane < 32; ++lane) rank += of_threads[32 * warp::index() + lane] < own ? 1 : 0;
    const candidate of_warp = ~warp::reduce_min(rank * block_warps < shape_.k ? ~own : no_threshold);
    if (warp::lane() == 0) shared_.select.greatest[warp::index()] = of_warp;
    __syncthreads();
    return ~warp::reduce_min(~shared_.select.greatest[warp::lane() % block_warps]);
  }

  [[nodiscard]] __device__ candidate select(std::uint32_t count, std::uint32_t wanted, std::uint32_t slack) const {
    return radix_select(candidates_, count, wanted, slack, shared_.select, words_);
  }

  // Compacts the list, dropping candidates that are above the threshold or at position `end` or later. It ends with a
  // barrier.
  __device__ void compact(std::uint32_t count, candidate threshold, std::uint32_t end) const {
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
      const std::uint32_t inclusive_total = warp::inclusive_sum(staying);
      std::uint32_t slot = warp::lane() == 31 ? atomicAdd(&shared_.count, inclusive_total) : 0;
      slot = __shfl_sync(all_lanes, slot, 31) + inclusive_total - staying;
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

  // Sorts the candidates, by rank sort if they are few. It ends with a barrier.
  __device__ __forceinline__ void sort_candidates(std::uint32_t count) const {
    if (count > top_k_shape::max_ranked) {
      const radix_sort_shape::rows mine(static_cast<int>(count));
      if (const int padding = mine.size + thread(); padding < mine.padded_size()) candidates_[padding] = candidates_[0];
      __syncthreads();
      radix_sort<candidate> sort(shared_.sort, words_, rank_method::atomic, radix_sort_shape::min_passes + 1);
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
