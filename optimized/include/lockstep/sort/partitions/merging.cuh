// A merge sort of distinct 64-bit words by one block. Its cost is the same for any data.
#pragma once

#include <cstdint>

#include <lockstep/common/numbers.cuh>
#include <lockstep/simt.cuh>

namespace lockstep::detail {

// Above every real word. It fills up the last thread's.
inline constexpr std::uint64_t padding_word = ~std::uint64_t{0};

// Batcher's odd-even network.
template <int Count>
__device__ void sort_in_registers(std::uint64_t (&words)[Count]) {
#pragma unroll
  for (int run_bits = 0; 1 << run_bits < Count; ++run_bits) {
#pragma unroll
    for (int gap_bits = run_bits; gap_bits >= 0; --gap_bits) {
#pragma unroll
      for (int low = 0; low < Count; ++low) {
        const int high = low + (1 << gap_bits);
        const bool is_compared = (low >> gap_bits) % 2 == (gap_bits == run_bits ? 0 : 1);
        if (high >= Count || !is_compared || low >> (run_bits + 1) != high >> (run_bits + 1)) continue;
        const std::uint64_t first = words[low], second = words[high];
        const bool swaps = second < first;
        words[low] = swaps ? second : first, words[high] = swaps ? first : second;
      }
    }
  }
}

// The words from the `skipped`-th on of the merge of runs [begin, middle) and [middle, end).
template <int Count>
__device__ void merge_some(const std::uint64_t* runs, int begin, int middle, int end, int skipped,
                           std::uint64_t (&words)[Count]) {
  // Bisect for how many of those skipped are the first run's: the merge path of Odeh, Green and others.
  int first = begin + larger(skipped - (end - middle), 0);
  const int both = begin + middle + skipped;
  for (int limit = smaller(begin + skipped, middle); first < limit;) {
    const int guess = (first + limit) >> 1;
    if (runs[guess] < runs[both - 1 - guess]) {
      first = guess + 1;
    } else {
      limit = guess;
    }
  }

  int second = both - first;
  std::uint64_t of_first = first < middle ? runs[first] : padding_word,
                of_second = second < end ? runs[second] : padding_word;
#pragma unroll
  for (std::uint64_t& word : words) {
    const bool takes_first = of_first < of_second;
    word = takes_first ? of_first : of_second;
    const int next = takes_first ? ++first : ++second;
    const std::uint64_t following = next < (takes_first ? middle : end) ? runs[next] : padding_word;
    of_first = takes_first ? following : of_first, of_second = takes_first ? of_second : following;
  }
}

// Each of the first `busy` threads gives words, and gets consecutive ones of the result. `room` holds them all. An odd
// count keeps the threads' words in different banks.
template <int Count>
__device__ void merge_sort(std::uint64_t (&words)[Count], int busy, std::uint64_t* room) {
  const auto thread = static_cast<int>(threadIdx.x);
  if (thread < busy) sort_in_registers(words);
#pragma unroll 1
  for (int width = 1; width < busy; width *= 2) {
    const auto meet = [&] { width < 32 ? __syncwarp() : __syncthreads(); };
    meet();
    if (thread < busy) {
#pragma unroll
      for (int i = 0; i < Count; ++i) room[thread * Count + i] = words[i];
    }
    meet();
    if (thread >= busy) continue;
    const int first = thread & -(2 * width);
    merge_some(room, first * Count, smaller(first + width, busy) * Count, smaller(first + 2 * width, busy) * Count,
               (thread - first) * Count, words);
  }
}

}  // namespace lockstep::detail
