// Keys and values are each a column, and move the same way: a tile into shared memory as it lies, and out in a new
// order.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <lockstep/common/iterators.cuh>
#include <lockstep/common/storage.cuh>
#include <lockstep/simt.cuh>

namespace lockstep::detail {

enum class place { input, result, spare };

// `Input` is a `const Stored*`, or anything whose operator[] gives a Stored.
template <class Stored, class Input>
struct column {
  using stored = Stored;
  Input input;
  Stored* result;
  Stored* spare;

  [[nodiscard]] __device__ Stored* at(place where) const { return where == place::result ? result : spare; }

  // Calls use(source), which is compiled once if the input is a pointer.
  template <class Use>
  __device__ auto read(place where, Use use) {
    if constexpr (std::is_pointer_v<Input>) {
      return use(where == place::input ? input : at(where));
    } else {
      return where == place::input ? use(input) : use(static_cast<const Stored*>(at(where)));
    }
  }
};

struct no_column {};

template <class Column>
inline constexpr std::size_t item_bytes_of = sizeof(typename Column::stored);

template <>
inline constexpr std::size_t item_bytes_of<no_column> = 0;

template <class Iterator, class T>
struct stored_reader {
  Iterator iterator;

  __device__ stored_t<T> operator[](std::int64_t index) {
    return from_bits<stored_t<T>>(convert<T>(read_item(iterator, index)));
  }
};

// argsort's values.
template <class Unit>
struct index_reader {
  __device__ units<Unit, 1> operator[](std::int64_t index) const { return {{static_cast<Unit>(index)}}; }
};

// A pointer's tile keeps its place within 16 bytes, so that any alignment can be copied in vectors.
inline constexpr int staging_slack = 16;

// Copies `size` items to `buffer`, and returns where they start. The block must then pass a barrier.
template <int Threads, class Stored, class Source>
__device__ const Stored* stage(Source source, std::int64_t first, int size, unsigned char* buffer) {
  const int thread = static_cast<int>(threadIdx.x);
  if constexpr (std::is_pointer_v<Source>) {
    const auto* from = reinterpret_cast<const unsigned char*>(source + first);
    const int bytes = size * static_cast<int>(sizeof(Stored));
    const int misalignment = static_cast<int>(reinterpret_cast<std::uintptr_t>(from) % 16);
    unsigned char* to = buffer + misalignment;
    const int head = smaller(-misalignment & 15, bytes), vectors = (bytes - head) / 16;
    const int loose = thread < head ? thread : thread + vectors * 16;
    const unsigned char byte = loose < bytes ? from[loose] : 0;
    copy_to_shared<Threads>(reinterpret_cast<uint4*>(to + head), reinterpret_cast<const uint4*>(from + head), vectors);
    if (loose < bytes) to[loose] = byte;
    return reinterpret_cast<const Stored*>(to);
  } else {
    auto* to = reinterpret_cast<Stored*>(buffer);
#pragma unroll 4
    for (int i = thread; i < size; i += Threads) to[i] = source[first + i];
    return to;
  }
}

template <int Threads, class Column>
__device__ auto stage(Column& items, place where, std::int64_t first, int size, unsigned char* buffer) {
  return items.read(where,
                    [&](auto source) { return stage<Threads, typename Column::stored>(source, first, size, buffer); });
}

// Asks for a tile that some block will stage soon.
template <int Threads, class Column>
__device__ void prefetch(Column& items, place where, std::int64_t first, int size) {
  if constexpr (!std::is_same_v<Column, no_column>) {
    items.read(where, [&]<class Source>(Source source) {
      if constexpr (std::is_pointer_v<Source>) {
        prefetch_to_l2<Threads>(source + first, size * static_cast<int>(sizeof(*source)));
      }
    });
  }
}

struct item_move {
  unsigned from;    // in the staged tile
  std::int64_t to;  // in the column
};

// route(i) is the i-th move. Threads take a unit each and not an item, so that stores are coalesced for any item size.
template <int Threads, class Unit, int Units, class Route>
__device__ void write_out(const units<Unit, Units>* staged, units<Unit, Units>* target, int size, Route route) {
  constexpr unsigned batch = 4;
  const auto end = static_cast<unsigned>(size * Units);
  unsigned next = threadIdx.x;
  for (; next + (batch - 1) * Threads < end; next += batch * Threads) {
    Unit value[batch];
    Unit* address[batch];
#pragma unroll
    for (unsigned k = 0; k < batch; ++k) {
      const unsigned i = next + k * Threads;
      const item_move move = route(i / Units);
      value[k] = staged[move.from].unit[i % Units];
      address[k] = &target[move.to].unit[i % Units];
    }
#pragma unroll
    for (unsigned k = 0; k < batch; ++k) *address[k] = value[k];
  }
#pragma unroll 1
  for (; next < end; next += Threads) {
    const item_move move = route(next / Units);
    target[move.to].unit[next % Units] = staged[move.from].unit[next % Units];
  }
}

}  // namespace lockstep::detail
