// A value that one block writes to global memory and other blocks wait for.
#pragma once

#include <cstddef>
#include <cstdint>

#include <lockstep/common/storage.cuh>
#include <lockstep/simt.cuh>

namespace lockstep::detail {

// It must be zeroed first. Each 32-bit word of the value is stored with a "written" flag in one 64-bit atomic, so
// neither writer nor reader needs a fence.
template <class T>
struct alignas(words_of<T>::count % 2 == 0 ? 16 : 8) published {
  static constexpr std::uint64_t written = std::uint64_t{1} << 32;
  std::uint64_t word[words_of<T>::count];

  __device__ void publish(const words_of<T>& value) {
    for (int i = 0; i < words_of<T>::count; ++i) simt::atomic_store(&word[i], written | value.word[i]);
  }

  // Loads a snapshot, on which to call is_written() and value().
  [[nodiscard]] __device__ published read() const {
    published seen;
    if constexpr (words_of<T>::count % 2 == 0) {
      for (int i = 0; i < words_of<T>::count; i += 2) simt::atomic_load_pair(&word[i], seen.word[i], seen.word[i + 1]);
    } else {
      for (int i = 0; i < words_of<T>::count; ++i) seen.word[i] = simt::atomic_load(&word[i]);
    }
    return seen;
  }

  [[nodiscard]] __device__ bool is_written() const {
    std::uint64_t all = written;
    for (const std::uint64_t each : word) all &= each;
    return all != 0;
  }

  [[nodiscard]] __device__ words_of<T> value() const {
    words_of<T> value;
    for (int i = 0; i < words_of<T>::count; ++i) value.word[i] = static_cast<std::uint32_t>(word[i]);
    return value;
  }
};

inline constexpr int sector_bytes = 32;

// Zeroes memory cooperatively: this is thread number `thread` of `threads`. It rounds up to whole sectors, because a
// read of a partly written sector must wait for the rest to come from DRAM.
template <class Index>
__device__ void clear_sectors(void* start, Index bytes, Index thread, Index threads) {
  const Index vectors = divide_up<Index>(bytes, sector_bytes) * 2;
#pragma unroll 1
  for (Index i = thread; i < vectors; i += threads) static_cast<uint4*>(start)[i] = uint4{};
}

}  // namespace lockstep::detail
