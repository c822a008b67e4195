// A block-wide LSD radix sort of items in shared memory. It permutes their positions, and the items stay in place.
#pragma once

#include <cstddef>
#include <cstdint>

#include <lockstep/onesweep/ranking.cuh>

namespace lockstep::detail {

// Besides its entry, each item needs a 16-bit position in two permutations: this pass's and the next's.
inline constexpr std::size_t order_bytes_per_item = 2 * sizeof(std::uint16_t);

// digit_in(pass) returns a function from an item's position to its digit. The result is the sorted permutation, in one
// half of `orders`. There is a barrier before the first digit is read, and after the last position is written.
template <int Threads, sort_ranking Method, class DigitIn>
__device__ const std::uint16_t* order_by_digits(ranking_storage<Threads>& shared, tile_entry* entries,
                                                std::uint16_t* orders, int n, int passes, DigitIn digit_in) {
  const int thread = static_cast<int>(threadIdx.x);
  std::uint16_t *order = orders, *next_order = orders + n;
  for (int i = thread; i < n; i += Threads) order[i] = static_cast<std::uint16_t>(i);
  __syncthreads();

#pragma unroll 1
  for (int pass = 0; pass < passes; ++pass) {
    // Gathering a key is the most expensive step, so its digit is cached in the permutation array that is not yet in
    // use.
    const auto digit_of = digit_in(pass);
    for (int i = thread; i < n; i += Threads) next_order[i] = static_cast<std::uint16_t>(digit_of(order[i]));
    __syncthreads();
    const auto digit_at = [&](int i) -> unsigned { return next_order[i]; };
    tile_ranking<Threads, Method, position_entries<decltype(digit_at)>> ranking(shared, entries, n, {digit_at});
    ranking.compute_offsets(ranking.count());
    if (ranking.has_one_digit()) continue;
    ranking.place();
    __syncthreads();
    ranking.with_stable_order([&] {
      bool misplaced = false;
      for (int i = thread; i < n; i += Threads) {
        misplaced |= ranking.is_misplaced(i);
        next_order[i] = order[position_of_entry(entries[i])];
      }
      return misplaced;
    });
    std::uint16_t* const spent = order;
    order = next_order;
    next_order = spent;
  }
  return order;
}

}  // namespace lockstep::detail
