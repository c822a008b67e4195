// Counting the digits of every pass, in one reading of the keys.
#pragma once

#include <cstdint>
#include <type_traits>

#include <lockstep/common/block.cuh>
#include <lockstep/common/storage.cuh>
#include <lockstep/sort/digits.cuh>

namespace lockstep::detail {

// Calls visit(some keys, their number as a constant) for keys [first, first + size), shared among the block in any
// order.
template <int Threads, class Stored, class Source, class Visit>
__device__ void for_each_key(Source source, std::int64_t first, int size, Visit visit) {
  const int thread = static_cast<int>(threadIdx.x);
  if constexpr (std::is_pointer_v<Source> && sizeof(Stored) == alignof(Stored)) {
    constexpr int per_pack = pack<Stored>::size, loads = 4;
    const Stored* keys = source + first;
    const int head = smaller(static_cast<int>(-reinterpret_cast<std::uintptr_t>(keys) % 16 / sizeof(Stored)), size);
    const int packs = (size - head) / per_pack;
    const auto* vectors = reinterpret_cast<const uint4*>(keys + head);
#pragma unroll 1
    for (int i = thread; i < packs; i += loads * Threads) {
      pack<Stored> loaded[loads];
#pragma unroll
      for (int k = 0; k < loads; ++k) loaded[k] = {i + k * Threads < packs ? vectors[i + k * Threads] : uint4{}};
#pragma unroll
      for (int k = 0; k < loads; ++k) {
        if (i + k * Threads < packs) visit(loaded[k], std::integral_constant<int, per_pack>{});
      }
    }
    const int loose = thread < head ? thread : thread + packs * per_pack;
    if (loose < size) visit(keys + loose, std::integral_constant<int, 1>{});
  } else {
    for (int i = thread; i < size; i += Threads) {
      const Stored key = source[first + i];
      visit(&key, std::integral_constant<int, 1>{});
    }
  }
}

// Adds the digits of `size` keys to `totals`, which has a row for each pass. `room` is the words at `counters`.
template <int Threads, class Digits, class Source>
__device__ void count_digits(Source source, std::int64_t first, int size, const Digits& digits, bit_range range,
                             std::uint32_t* counters, int room, std::uint64_t (*totals)[digit_values]) {
  const int thread = static_cast<int>(threadIdx.x);
  const int most_passes = room / digit_values;
  for (int first_pass = 0; first_pass < range.passes(); first_pass += most_passes) {
    const int passes = smaller(range.passes() - first_pass, most_passes), bins = passes * digit_values;

    // With a copy of each counter for each lane, no two lanes meet in a bank. Copies must fit, and repay their
    // clearing.
    int copies = 1;
    while (copies < 32 && 2 * copies * bins <= room && copies * 8 * digit_values <= size) copies *= 2;
    for (int i = thread; i < bins * copies; i += Threads) counters[i] = 0;
    __syncthreads();

    std::uint32_t* mine = counters + warp::lane() % copies;
    for_each_key<Threads, typename Digits::stored>(source, first, size, [&](const auto& keys, auto count) {
#pragma unroll 2
      for (int pass = 0; pass < passes; ++pass) {
        const digit_window window = range.window(first_pass + pass);
        std::uint32_t* row = mine + pass * digit_values * copies;
#pragma unroll
        for (int i = 0; i < count.value; ++i) atomicAdd(&row[digits.digit(keys[i], window) * copies], 1U);
      }
    });
    __syncthreads();

    for (int bin = thread; bin < bins; bin += Threads) {
      std::uint32_t sum = 0;
      for (int copy = 0; copy < copies; ++copy) sum += counters[bin * copies + ((copy + bin) & (copies - 1))];
      if (sum != 0) simt::atomic_add(&totals[first_pass + bin / digit_values][bin % digit_values], sum);
    }
    __syncthreads();
  }
}

}  // namespace lockstep::detail
