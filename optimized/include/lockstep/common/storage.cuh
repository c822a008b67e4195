// Holding users' values, which may have no default constructor and no assignment, and moving them as words.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <cstring>
#include <new>

namespace lockstep::detail {

// Room for a T. Its user knows whether one is there.
template <class T>
union slot {
  T value;

  __host__ __device__ slot() {}   // NOLINT(modernize-use-equals-default): a defaulted one would be deleted
  __host__ __device__ ~slot() {}  // NOLINT(modernize-use-equals-default)
  slot(const slot&) = delete;
  slot& operator=(const slot&) = delete;

  __host__ __device__ void set(const T& given) { ::new (static_cast<void*>(&value)) T(given); }
};

// The value that starts `offset` bytes into `source`.
template <class To, class From>
__host__ __device__ To from_bits(const From& source, unsigned offset = 0) {
  slot<To> result;
  memcpy(static_cast<void*>(&result.value), reinterpret_cast<const unsigned char*>(&source) + offset, sizeof(To));
  return result.value;
}

// A value as 32-bit words, for shuffles and for shared memory, whatever its size and alignment.
template <class T>
struct words_of {
  static constexpr int count = (sizeof(T) + 3) / 4;
  std::uint32_t word[count];

  __host__ __device__ static words_of from(const T& value) {
    words_of words{};
    memcpy(words.word, static_cast<const void*>(&value), sizeof(T));
    return words;
  }

  [[nodiscard]] __host__ __device__ T value() const { return from_bits<T>(word); }
};

}  // namespace lockstep::detail
