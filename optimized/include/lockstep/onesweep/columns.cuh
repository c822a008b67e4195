// Onesweep's loads and stores. A column is the array of keys or of values, and both move the same way: a tile is copied
// to shared memory unchanged, and then scattered to global memory in ranked order.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <lockstep/common/staging.cuh>
#include <lockstep/common/storage.cuh>
#include <lockstep/onesweep/ranking.cuh>
#include <lockstep/simt.cuh>

namespace lockstep::detail {

enum class sort_buffer { input, result, alternate };

// `Input` is a `const Stored*`, or anything whose operator[] gives a Stored.
template <class Stored, class Input>
struct column {
  using stored = Stored;
  Input input;
  Stored* result;
  Stored* alternate;

  [[nodiscard]] __device__ Stored* at(sort_buffer where) const {
    return where == sort_buffer::result ? result : alternate;
  }

  [[nodiscard]] __device__ bool is_in_memory(sort_buffer where) const {
    return std::is_pointer_v<Input> || where != sort_buffer::input;
  }

  // Calls use(source), which is compiled once if the input is a pointer.
  template <class Use>
  __device__ auto read(sort_buffer where, Use use) {
    if constexpr (std::is_pointer_v<Input>) {
      return use(where == sort_buffer::input ? input : at(where));
    } else {
      return where == sort_buffer::input ? use(input) : use(static_cast<const Stored*>(at(where)));
    }
  }
};

struct no_column {
  struct stored {};
};

template <class Column>
inline constexpr std::size_t item_bytes_of = sizeof(typename Column::stored);

template <>
inline constexpr std::size_t item_bytes_of<no_column> = 0;

// Each ranking warp copies its warp tile to `buffer`, unless the tile `is_staged` already. Returns the tile's start in
// shared memory. The other warps' items are visible after a barrier.
template <int Threads, class Column>
__device__ auto stage(Column& items, sort_buffer where, std::int64_t first, int size, unsigned char* buffer,
                      copy_barrier* barriers, bool is_staged = false) {
  using stored = typename Column::stored;
  return items.read(where, [&](auto source) -> const stored* {
    auto* staged = staged_tile<stored>(source, first, buffer);
    if (is_staged) return staged;
    if (const ranking_warp_tile<Threads> mine(size); mine.exists()) {
      stage(source, first, mine.begin, mine.end, staged, barriers[mine.number]);
    }
    return staged;
  });
}

// One warp copies a whole tile. It does nothing if the source is an iterator.
template <class Column>
__device__ void stage_by_warp(Column& items, sort_buffer where, std::int64_t first, int size, unsigned char* buffer,
                              copy_barrier& barrier) {
  items.read(where, [&]<class Source>(Source source) {
    if constexpr (std::is_pointer_v<Source>) {
      stage(source, first, 0, size, staged_tile<typename Column::stored>(source, first, buffer), barrier);
    }
  });
}

// Prefetches a tile into L2, for whichever block will load it.
template <class Column>
__device__ void prefetch(Column& items, sort_buffer where, std::int64_t first, int size) {
  if constexpr (!std::is_same_v<Column, no_column>) {
    items.read(where, [&](auto source) { prefetch_items(source, first, size); });
  }
}

struct item_move {
  unsigned from;    // in the staged tile
  std::int64_t to;  // in the column
};

template <class Stored>
struct item_address {
  unsigned from;
  Stored* to;
};

template <class Stored>
item_address(unsigned, Stored*) -> item_address<Stored>;

// Scatters `size` staged words, several at a time for each thread. route(i) says where the i-th comes `from` and goes
// `to`, and store(to, word) writes it.
template <int Threads, class Staged, class Route, class Store>
__device__ void scatter(const Staged* staged, unsigned size, Route route, Store store) {
  constexpr unsigned batch = 4;
  auto next = threadIdx.x;
  for (; next + (batch - 1) * Threads < size; next += batch * Threads) {
    decltype(route(0U)) moves[batch];
    Staged words[batch];
#pragma unroll
    for (unsigned k = 0; k < batch; ++k) moves[k] = route(next + k * Threads), words[k] = staged[moves[k].from];
#pragma unroll
    for (unsigned k = 0; k < batch; ++k) store(moves[k].to, words[k]);
  }
#pragma unroll 1
  for (; next < size; next += Threads) {
    const auto move = route(next);
    store(move.to, staged[move.from]);
  }
}

// Scatters a staged tile, where route(i) gives the i-th item's source and destination. Each thread moves one unit of an
// item at a time, so that stores are coalesced for any item size.
template <int Threads, class Staged, int Units, class Route>
__device__ void write_out(const units<Staged, Units>* staged, int size, Route route) {
  using unit = std::remove_reference_t<decltype(route(0U).to->unit[0])>;
  scatter<Threads>(
      reinterpret_cast<const Staged*>(staged), size * Units,
      [&](unsigned i) {
        const auto move = route(i / Units);
        return item_address<unit>{move.from * Units + i % Units, &move.to->unit[i % Units]};
      },
      [](unit* to, Staged word) { *to = static_cast<unit>(word); });
}

// write_out(), where route(i) gives the destination as an index into `target`.
template <int Threads, class Staged, class Stored, class Route>
__device__ void write_out(const Staged* staged, Stored* target, int size, Route route) {
  write_out<Threads>(staged, size, [&](unsigned i) {
    const item_move move = route(i);
    return item_address<Stored>{move.from, target + move.to};
  });
}

}  // namespace lockstep::detail
