// Warp-wide copies between a range and shared memory. If the range is a pointer, they use 16-byte vectors, whatever its
// alignment.
#pragma once

#include <cstdint>
#include <type_traits>

#include <lockstep/common/block.cuh>
#include <lockstep/common/iterators.cuh>
#include <lockstep/common/outputs.cuh>
#include <lockstep/common/storage.cuh>
#include <lockstep/simt.cuh>

namespace lockstep::detail {

template <class Iterator, class T>
struct stored_reader {
  Iterator iterator;

  __device__ stored_t<T> operator[](std::int64_t index) {
    return from_bits<stored_t<T>>(convert<T>(read_item(iterator, index)));
  }
};

// Splits a range into aligned 16-byte vectors and the leftover items before and after them, of which there are fewer
// than 32.
template <class T>
struct vector_span {
  static constexpr int per_vector = 16 / sizeof(T);
  int head, vectors;

  __device__ vector_span(const T* items, int size)
      : head(smaller(static_cast<int>(-reinterpret_cast<std::uintptr_t>(items) % 16 / sizeof(T)), size)),
        vectors((size - head) / per_vector) {}

  // The index of the n-th leftover item. It is past the end of the range if there are fewer.
  [[nodiscard]] __device__ int leftover_item(int number) const {
    return number < head ? number : number + vectors * per_vector;
  }
};

// A tile in shared memory starts at the same offset within 16 bytes as in global memory, so that both sides of a vector
// copy are aligned. Buffers have this much extra space for that.
inline constexpr int staging_slack = 16;

// Called by a whole warp. Copies the leftover bytes, and calls copy(to, from, count) for the aligned vectors. `staged`
// has the same offset within 16 bytes as `items`.
template <class T, class Copy>
__device__ void copy_in_vectors(const T* items, int size, void* staged, Copy copy) {
  const auto* from = reinterpret_cast<const unsigned char*>(items);
  auto* to = static_cast<unsigned char*>(staged);
  const int bytes = size * static_cast<int>(sizeof(T));
  const vector_span span(from, bytes);
  const int leftover = span.leftover_item(warp::lane());
  const unsigned char byte = leftover < bytes ? from[leftover] : 0;
  copy(reinterpret_cast<uint4*>(to + span.head), reinterpret_cast<const uint4*>(from + span.head), span.vectors);
  if (leftover < bytes) to[leftover] = byte;
}

// A warp starts to copy items [begin, end) of the tile at `first` to `staged`. copy.wait() must follow.
template <class Stored, class Source>
__device__ void start_staging(Source source, std::int64_t first, int begin, int end, Stored* staged, bulk_copy& copy) {
  if constexpr (std::is_pointer_v<Source>) {
    copy_in_vectors(source + first + begin, end - begin, staged + begin,
                    [&](uint4* to, const uint4* from, int vectors) { copy.start(to, from, vectors); });
  } else {
#pragma unroll 4
    for (int i = begin + warp::lane(); i < end; i += 32) staged[i] = source[first + i];
  }
}

// The same, but the warp may read the items when it returns.
template <class Stored, class Source>
__device__ void stage(Source source, std::int64_t first, int begin, int end, Stored* staged, copy_barrier& barrier) {
  bulk_copy copy(barrier);
  start_staging(source, first, begin, end, staged, copy);
  copy.wait();
  __syncwarp();
}

template <class Stored, class Source>
__device__ Stored* staged_tile(Source source, std::int64_t first, unsigned char* buffer) {
  if constexpr (std::is_pointer_v<Source>) buffer += reinterpret_cast<std::uintptr_t>(source + first) % 16;
  return reinterpret_cast<Stored*>(buffer);
}

// A warp copies to global memory, `Rows` rows at a time. Each row starts at a cache line, since L2 is slow to join two
// warps' parts of a sector. All lanes make the same number of steps, or the unrolled loop would split their stores.
template <int Rows, class Word>
__device__ __forceinline__ void copy_by_lines(Word* global, const Word* shared, int count) {
  const auto skipped = static_cast<int>(reinterpret_cast<std::uintptr_t>(global) % 128 / sizeof(Word) % 32);
  const int own = warp::lane() - skipped;
#pragma unroll 1
  for (int first = 0; first < count + skipped; first += 32 * Rows) {
#pragma unroll
    for (int row = 0; row < Rows; ++row) {
      const int i = first + own + 32 * row;
      if (static_cast<unsigned>(i) < static_cast<unsigned>(count)) global[i] = shared[i];
    }
  }
}

// A warp copies `size` items in vectors. `staged` has the same offset within 16 bytes as `items`.
template <int Rows, class T>
__device__ void unstage_in_vectors(const void* staged, int size, T* items) {
  const auto* from = static_cast<const unsigned char*>(staged);
  auto* to = reinterpret_cast<unsigned char*>(items);
  const int bytes = size * static_cast<int>(sizeof(T));
  const vector_span span(to, bytes);
  copy_by_lines<Rows>(reinterpret_cast<uint4*>(to + span.head), reinterpret_cast<const uint4*>(from + span.head),
                      span.vectors);
  if (const int leftover = span.leftover_item(warp::lane()); leftover < bytes) to[leftover] = from[leftover];
}

// A warp copies `size` staged items to the output from `first` on, after a __syncwarp().
template <class T, class Output>
__device__ void unstage(const stored_t<T>* staged, int size, Output& output, std::int64_t first) {
  if constexpr (std::is_same_v<Output, T*> && replaced_by<T, T>) {
    if ((reinterpret_cast<std::uintptr_t>(staged) ^ reinterpret_cast<std::uintptr_t>(output + first)) % 16 == 0) {
      unstage_in_vectors<4>(staged, size, output + first);
    } else {
      copy_by_lines<4>(reinterpret_cast<stored_t<T>*>(output + first), staged, size);
    }
  } else {
#pragma unroll 1
    for (int i = warp::lane(); i < size; i += 32) write_item(output, first + i, from_bits<T>(staged[i]));
  }
}

// Prefetches items into L2, if the input is a pointer. At least the block's first `threads` threads must call it.
template <class Input>
__device__ void prefetch_items(const Input& input, std::int64_t first, int size, int threads = 256) {
  if constexpr (std::is_pointer_v<Input>)
    prefetch_to_l2(input + first, size * static_cast<int>(sizeof(*input)), static_cast<int>(threadIdx.x), threads);
}

}  // namespace lockstep::detail
