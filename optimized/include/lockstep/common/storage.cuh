// Holding users' values, which may have no default constructor and no assignment, and moving them as words.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <new>

#include <lockstep/common/numbers.cuh>

namespace lockstep::detail {

// Uninitialised storage for a T. The code that uses it tracks whether it holds a value.
template <class T>
union slot {
  T value;

  __host__ __device__ slot() {}   // NOLINT(modernize-use-equals-default): a defaulted one would be deleted
  __host__ __device__ ~slot() {}  // NOLINT(modernize-use-equals-default)
  slot(const slot&) = delete;
  slot& operator=(const slot&) = delete;

  __host__ __device__ void set(const T& given) { ::new (static_cast<void*>(&value)) T(given); }
};

// Reinterprets the first bytes of `source` as another type. It puns through a union, which nvcc and g++ both allow,
// because nvcc compiles a memcpy into byte permutes and cannot bit_cast a struct.
template <class To, class From>
  requires(sizeof(To) <= sizeof(From))
__host__ __device__ To from_bits(const From& source) {
  const union pun {
    From from;
    To to;
    __host__ __device__ explicit pun(const From& given) : from(given) {}
  } both(source);
  return both.to;
}

// A value as 32-bit words, for shuffles and for shared memory, whatever its size and alignment.
template <class T>
struct words_of {
  static constexpr int count = (sizeof(T) + 3) / 4;
  std::uint32_t word[count];

  __host__ __device__ static words_of from(const T& value) {
    if constexpr (sizeof(T) % 4 == 0) {
      return from_bits<words_of>(value);
    } else {
      struct padded {
        T value;
        unsigned char padding[4 - sizeof(T) % 4];
      };
      return from_bits<words_of>(padded{value, {}});
    }
  }

  [[nodiscard]] __host__ __device__ T value() const { return from_bits<T>(*this); }
};

template <class T>
__host__ __device__ T join_words(const std::uint32_t* first) {
  words_of<T> words;
  for (int i = 0; i < words_of<T>::count; ++i) words.word[i] = first[i];
  return words.value();
}

// The items of one 16-byte vector load.
template <class Item>
struct pack {
  static constexpr int size = 16 / sizeof(Item);
  uint4 bits;

  __device__ Item operator[](int i) const {
    using raw = unsigned_of<sizeof(Item)>;
    const std::uint32_t word[] = {bits.x, bits.y, bits.z, bits.w};
    if constexpr (sizeof(Item) < 4) {
      return from_bits<Item>(static_cast<raw>(word[i * sizeof(Item) / 4] >> i * sizeof(Item) % 4 * 8));
    } else {
      return join_words<Item>(word + i * sizeof(Item) / 4);
    }
  }
};

template <class Unit, int Count>
struct units {
  Unit unit[Count];
};

// A T as an array of the widest integers that its alignment allows. Types of the same size and alignment then share the
// kernels that only move them.
template <class T, class Unit = unsigned_of<smaller<std::size_t>(alignof(T), 16)>>
using stored_t = units<Unit, sizeof(T) / sizeof(Unit)>;

}  // namespace lockstep::detail
