// Collectives of a warp and of a block.
#pragma once

#include <lockstep/common/numbers.cuh>
#include <lockstep/common/storage.cuh>
#include <lockstep/simt.cuh>

namespace lockstep::detail {

inline constexpr unsigned all_lanes = 0xffffffffU;

// The second argument of __launch_bounds__: as many of the wanted blocks as the target's multiprocessor can hold.
constexpr int resident_blocks_bound(int threads, int wanted) {
#if __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
  constexpr int resident_threads = 2048;
#elif __CUDA_ARCH__ == 750
  constexpr int resident_threads = 1024;
#else
  constexpr int resident_threads = 1536;
#endif
  return smaller(smaller(wanted, 16), resident_threads / threads);
}

namespace warp {

__device__ inline int lane() { return static_cast<int>(threadIdx.x % 32); }
__device__ inline int index() { return static_cast<int>(threadIdx.x / 32); }

// Combines the values of lanes 0 to `valid` - 1 into lane 0, in a fixed order. The other lanes' never reach `combine`.
template <class T, class Combine>
__device__ words_of<T> reduce(words_of<T> mine, int valid, Combine& combine) {
  if constexpr (requires { combine.whole_warp(mine.value()); }) {
    return words_of<T>::from(combine.whole_warp(lane() < valid ? mine.value() : T{}));
  } else {
    const auto step = [&](int distance) {
      words_of<T> other;
#pragma unroll
      for (int i = 0; i < words_of<T>::count; ++i) other.word[i] = __shfl_down_sync(all_lanes, mine.word[i], distance);
      if (lane() + distance < valid) mine = words_of<T>::from(combine(mine.value(), other.value()));
    };
    // Unrolling halves the latency, but is too much code for a wide value.
    if (sizeof(T) <= 16 && valid > 8) {
#pragma unroll
      for (int distance = 1; distance < 32; distance *= 2) step(distance);
    } else {
#pragma unroll 1
      for (int distance = 1; distance < valid; distance *= 2) step(distance);
    }
    return mine;
  }
}

template <class T>
__device__ words_of<T> from_lane(words_of<T> mine, int source) {
#pragma unroll
  for (std::uint32_t& word : mine.word) word = __shfl_sync(all_lanes, word, source);
  return mine;
}

// Lanes that have none so far below keep their own.
template <class T>
__device__ words_of<T> from_below(words_of<T> mine, int distance) {
#pragma unroll
  for (std::uint32_t& word : mine.word) word = __shfl_up_sync(all_lanes, word, distance);
  return mine;
}

// Each of lanes 0 to `valid` - 1 gets the combination of the values up to its own, in lane order.
template <class T, class Combine>
__device__ words_of<T> inclusive_scan(words_of<T> mine, int valid, Combine& combine) {
  const auto step = [&](int distance) {
    const words_of<T> lower = from_below(mine, distance);
    if (lane() >= distance && lane() < valid) mine = words_of<T>::from(combine(lower.value(), mine.value()));
  };
  if constexpr (sizeof(T) <= 8) {
#pragma unroll
    for (int distance = 1; distance < 32; distance *= 2) step(distance);
  } else {
#pragma unroll 1
    for (int distance = 1; distance < valid; distance *= 2) step(distance);
  }
  return mine;
}

template <integer T>
__device__ T inclusive_sum(T value) {
#pragma unroll
  for (int distance = 1; distance < 32; distance *= 2) {
    const T lower = __shfl_up_sync(all_lanes, value, distance);
    if (lane() >= distance) value += lower;
  }
  return value;
}

// From here on, all lanes get the result. Ampere and its successors reduce a word in one instruction.
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800
__device__ inline unsigned sum(unsigned word) { return __reduce_add_sync(all_lanes, word); }
__device__ inline unsigned least_word(unsigned word) { return __reduce_min_sync(all_lanes, word); }
__device__ inline unsigned any_bits_of_word(unsigned word) { return __reduce_or_sync(all_lanes, word); }
#else
template <class Combine>
__device__ unsigned butterfly(unsigned word, Combine combine) {
  for (int distance = 1; distance < 32; distance *= 2) word = combine(word, __shfl_xor_sync(all_lanes, word, distance));
  return word;
}
__device__ inline unsigned sum(unsigned word) {
  return butterfly(word, [](unsigned a, unsigned b) { return a + b; });
}
__device__ inline unsigned least_word(unsigned word) { return butterfly(word, smaller<unsigned>); }
__device__ inline unsigned any_bits_of_word(unsigned word) {
  return butterfly(word, [](unsigned a, unsigned b) { return a | b; });
}
#endif

// Of unsigned numbers, a word at a time from the highest.
template <class T>
__device__ T least(T value) {
  words_of<T> words = words_of<T>::from(value);
  bool is_in = true;
#pragma unroll
  for (int i = words.count - 1; i >= 0; --i) {
    const unsigned own = words.word[i];
    words.word[i] = least_word(is_in ? own : ~0U);
    is_in = is_in && own == words.word[i];
  }
  return words.value();
}

// Of numbers that are not negative.
__device__ inline std::int64_t largest(std::int64_t value) {
  return static_cast<std::int64_t>(~least(~static_cast<std::uint64_t>(value)));
}

template <class T>
__device__ T any_bits(T value) {
  words_of<T> words = words_of<T>::from(value);
#pragma unroll
  for (std::uint32_t& word : words.word) word = any_bits_of_word(word);
  return words.value();
}

}  // namespace warp

namespace block {

// A barrier that says whether any thread's `condition` holds. The compiler takes the barrier's own result to differ
// among lanes, and then guards the code that branches on it. The shuffle undoes that, for up to 4% of a sort.
__device__ inline bool any(bool condition) { return __shfl_sync(all_lanes, __syncthreads_or(condition), 0) != 0; }

template <class T, int Threads>
struct alignas(16) reduce_storage {
  words_of<T> warp_totals[Threads / 32];
};

// Combines the values of threads 0 to `valid` - 1 into thread 0. It holds a barrier if `valid` is above 32.
template <class T, int Threads, class Combine>
__device__ words_of<T> reduce(words_of<T> mine, int valid, Combine& combine, reduce_storage<T, Threads>& storage) {
  const int valid_lanes = smaller(valid - warp::index() * 32, 32);
  if (valid_lanes > 0) mine = warp::reduce(mine, valid_lanes, combine);
  if (valid <= 32) return mine;
  if (warp::lane() == 0 && valid_lanes > 0) storage.warp_totals[warp::index()] = mine;
  __syncthreads();
  if (warp::index() > 0) return mine;
  const int valid_warps = (valid + 31) / 32;
  if constexpr (sizeof(T) <= 8 && Threads <= 512 && !requires { combine.whole_warp(mine.value()); }) {
    // One thread reads them all at once, sooner than four rounds of shuffles.
    words_of<T> totals[Threads / 32]{};
#pragma unroll
    for (int i = 0; i < Threads / 32; ++i) {
      if (i < valid_warps) totals[i] = storage.warp_totals[i];
    }
#pragma unroll
    for (int distance = 1; distance < Threads / 32; distance *= 2) {
#pragma unroll
      for (int i = 0; i + distance < Threads / 32; i += 2 * distance) {
        if (i + distance < valid_warps)
          totals[i] = words_of<T>::from(combine(totals[i].value(), totals[i + distance].value()));
      }
    }
    return totals[0];
  } else {
    if (warp::lane() < valid_warps) mine = storage.warp_totals[warp::lane()];
    return warp::reduce(mine, valid_warps, combine);
  }
}

}  // namespace block
}  // namespace lockstep::detail
