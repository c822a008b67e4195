// One thread's consecutive items, held in registers: a blocked arrangement, in CUB's terms.
#pragma once

#include <cstdint>
#include <type_traits>

#include <lockstep/common/numbers.cuh>
#include <lockstep/common/storage.cuh>

namespace lockstep::detail {

// Calls visit(i) for each i below min(valid, Count). It is unrolled, since registers cannot be indexed at run time. A
// thread that has all its items skips the bounds tests.
template <int Count, class Visit>
__device__ void for_each_below(int valid, Visit visit) {
  if (valid >= Count) {
#pragma unroll
    for (int i = 0; i < Count; ++i) visit(i);
  } else {
#pragma unroll
    for (int i = 0; i < Count - 1; ++i) {
      if (i < valid) visit(i);
    }
  }
}

// Items of one or two bytes are packed into words, which saves registers and allows vector loads and stores.
template <class T, int Count>
class thread_items {
  static constexpr int size = sizeof(T), bytes = Count * size;
  static constexpr bool shares_words = size <= 2;
  static constexpr int words = shares_words ? (bytes + 3) / 4 : Count * words_of<T>::count;
  static constexpr bool is_dense = 4 * words == bytes;

 public:
  // The width of the vector loads and stores, and so the alignment that they need.
  static constexpr int access_bytes = is_dense ? smaller(bytes & -bytes, 16) : int{alignof(stored_t<T>)};

  __device__ T operator[](int i) const {
    if constexpr (shares_words) {
      return from_bits<T>(static_cast<unsigned_of<size>>(word_[i * size / 4] >> i * size % 4 * 8));
    } else {
      return join_words<T>(word_ + i * words_of<T>::count);
    }
  }

  // Call it at most once for each item, since packed items are ORed into their word.
  __device__ void set(int i, const T& value) {
    if constexpr (shares_words) {
      word_[i * size / 4] |= std::uint32_t{from_bits<unsigned_of<size>>(value)} << i * size % 4 * 8;
    } else {
      const auto given = words_of<T>::from(value);
#pragma unroll
      for (int k = 0; k < words_of<T>::count; ++k) word_[i * words_of<T>::count + k] = given.word[k];
    }
  }

  __device__ void load(const stored_t<T>* from, bool is_aligned = true) {
    if constexpr (is_dense) {
      if (is_aligned) return load_whole(reinterpret_cast<const access*>(from));
    }
#pragma unroll
    for (int i = 0; i < Count; ++i) {
      set(i, from_bits<T>(from[i]));
    }
  }

  __device__ void store(stored_t<T>* to, bool is_aligned = true) const {
    if constexpr (is_dense) {
      if (is_aligned) return store_whole(reinterpret_cast<unsigned_of<sizeof(access)>*>(to));
    }
#pragma unroll
    for (int i = 0; i < Count; ++i) {
      to[i] = from_bits<stored_t<T>>((*this)[i]);
    }
  }

 private:
  using access = std::conditional_t<access_bytes == 16, uint4, std::conditional_t<access_bytes == 8, uint2, unsigned>>;
  static constexpr int access_words = sizeof(access) / 4;

  __device__ void load_whole(const access* from) {
#pragma unroll
    for (int i = 0; i < words / access_words; ++i) {
      const access loaded = from[i];
      const auto parts = words_of<access>::from(loaded);
#pragma unroll
      for (int k = 0; k < access_words; ++k) word_[i * access_words + k] = parts.word[k];
    }
  }

  // Stores wide integers, because nvcc splits some stores of a uint4 in two.
  template <class Wide>
  __device__ void store_whole(Wide* to) const {
#pragma unroll
    for (int i = 0; i < words / access_words; ++i) to[i] = join_words<Wide>(word_ + i * access_words);
  }

  std::uint32_t word_[words]{};
};

}  // namespace lockstep::detail
