// Warp-wide and block-wide collectives: reductions, scans and shuffles of values of any size.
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

// Reduces the values of lanes [0, valid) into lane 0, in a fixed order. `combine` never sees the other lanes' values.
// An operator may supply a faster warp_reduce() of its own, in which the other lanes hold T{}.
template <class T, class Combine>
__device__ words_of<T> reduce(words_of<T> mine, int valid, Combine& combine) {
  if constexpr (requires { combine.warp_reduce(mine.value()); }) {
    return words_of<T>::from(combine.warp_reduce(lane() < valid ? mine.value() : T{}));
  } else if constexpr (requires { combine.warp_reduce(mine.value(), valid); }) {
    return words_of<T>::from(combine.warp_reduce(lane() < valid ? mine.value() : T{}, valid));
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
__device__ words_of<T> shuffle(words_of<T> mine, int source) {
#pragma unroll
  for (std::uint32_t& word : mine.word) word = __shfl_sync(all_lanes, word, source);
  return mine;
}

// reduce() of the lanes from the highest one in `heads` on, or of all if there is none.
template <class T, class Combine>
__device__ words_of<T> reduce_last_run(words_of<T> mine, unsigned heads, int valid, Combine& combine) {
  const auto first = static_cast<int>(highest_bit(heads | 1));
  return reduce(shuffle(mine, (first + lane()) % 32), valid - first, combine);
}

// Lanes below `distance` keep their own value.
template <class T>
__device__ words_of<T> shuffle_up(words_of<T> mine, int distance) {
#pragma unroll
  for (std::uint32_t& word : mine.word) word = __shfl_up_sync(all_lanes, word, distance);
  return mine;
}

// An inclusive scan over lanes [0, valid), in lane order.
template <class T, class Combine>
__device__ words_of<T> inclusive_scan(words_of<T> mine, int valid, Combine& combine) {
  const auto step = [&](int distance) {
    const words_of<T> lower = shuffle_up(mine, distance);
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

// In the reductions below, all lanes get the result. From sm_80 on, redux.sync reduces a word in one instruction.
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800
__device__ inline unsigned sum(unsigned word) { return __reduce_add_sync(all_lanes, word); }
__device__ inline unsigned reduce_min_word(unsigned word) { return __reduce_min_sync(all_lanes, word); }
__device__ inline unsigned reduce_max_word(unsigned word) { return __reduce_max_sync(all_lanes, word); }
__device__ inline unsigned reduce_or_word(unsigned word) { return __reduce_or_sync(all_lanes, word); }
#else
template <class Combine>
__device__ unsigned butterfly(unsigned word, Combine combine) {
  for (int distance = 1; distance < 32; distance *= 2) word = combine(word, __shfl_xor_sync(all_lanes, word, distance));
  return word;
}
__device__ inline unsigned sum(unsigned word) {
  return butterfly(word, [](unsigned a, unsigned b) { return a + b; });
}
__device__ inline unsigned reduce_min_word(unsigned word) { return butterfly(word, smaller<unsigned>); }
__device__ inline unsigned reduce_max_word(unsigned word) { return butterfly(word, larger<unsigned>); }
__device__ inline unsigned reduce_or_word(unsigned word) {
  return butterfly(word, [](unsigned a, unsigned b) { return a | b; });
}
#endif

// The minimum of unsigned numbers of any width, found one word at a time from the most significant.
template <class T>
__device__ T reduce_min(T value) {
  words_of<T> words = words_of<T>::from(value);
  bool is_in = true;
#pragma unroll
  for (int i = words.count - 1; i >= 0; --i) {
    const unsigned own = words.word[i];
    words.word[i] = reduce_min_word(is_in ? own : ~0U);
    is_in = is_in && own == words.word[i];
  }
  return words.value();
}

// The maximum of numbers that are not negative.
__device__ inline std::int64_t reduce_max(std::int64_t value) {
  return static_cast<std::int64_t>(~reduce_min(~static_cast<std::uint64_t>(value)));
}

template <class T>
__device__ T reduce_or(T value) {
  words_of<T> words = words_of<T>::from(value);
#pragma unroll
  for (std::uint32_t& word : words.word) word = reduce_or_word(word);
  return words.value();
}

}  // namespace warp

namespace block {

// A barrier that returns whether `condition` holds in any thread. The compiler does not know that __syncthreads_or() is
// warp-uniform, and generates divergence handling for branches on it. The shuffle makes it uniform, which saves up to
// 4% of a sort.
__device__ inline bool any(bool condition) { return __shfl_sync(all_lanes, __syncthreads_or(condition), 0) != 0; }

template <class T, int Threads>
struct alignas(16) reduce_storage {
  words_of<T> warp_totals[Threads / 32];
};

// Reduces the values of threads [0, valid) into thread 0. It contains a barrier if `valid` is above 32.
template <class T, int Threads, class Combine>
__device__ words_of<T> reduce(words_of<T> mine, int valid, Combine& combine, reduce_storage<T, Threads>& storage) {
  const int valid_lanes = smaller(valid - warp::index() * 32, 32);
  if (valid_lanes > 0) mine = warp::reduce(mine, valid_lanes, combine);
  if (valid <= 32) return mine;
  if (warp::lane() == 0 && valid_lanes > 0) storage.warp_totals[warp::index()] = mine;
  __syncthreads();
  if (warp::index() > 0) return mine;
  const int valid_warps = (valid + 31) / 32;
  if constexpr (sizeof(T) <= 8 && Threads <= 512 && !requires { combine.warp_reduce(mine.value()); }) {
    // One thread loads all the warp totals at once, which is faster than four rounds of shuffles.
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
