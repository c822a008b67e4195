// Keys and values are each a column, and move the same way: a tile into shared memory as it lies, and out in a new
// order.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <lockstep/common/staging.cuh>
#include <lockstep/common/storage.cuh>
#include <lockstep/onesweep/ranking.cuh>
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

  [[nodiscard]] __device__ bool is_in_memory(place where) const {
    return std::is_pointer_v<Input> || where != place::input;
  }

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

struct no_column {
  struct stored {};
};

template <class Column>
inline constexpr std::size_t item_bytes_of = sizeof(typename Column::stored);

template <>
inline constexpr std::size_t item_bytes_of<no_column> = 0;

// Each warp copies its stretch of a tile to `buffer`, unless it `is_staged`. Returns where the tile starts. The other
// warps' stretches are there after a barrier.
template <int Threads, class Column>
__device__ auto stage(Column& items, place where, std::int64_t first, int size, unsigned char* buffer,
                      copy_barrier* barriers, bool is_staged = false) {
  using stored = typename Column::stored;
  return items.read(where, [&](auto source) -> const stored* {
    auto* staged = staged_tile<stored>(source, first, buffer);
    if (is_staged) return staged;
    if (const stretch<Threads> mine(size); mine.exists()) {
      stage(source, first, mine.begin, mine.end, staged, barriers[mine.number]);
    }
    return staged;
  });
}

// One warp copies a whole tile that is in memory.
template <class Column>
__device__ void stage_by_warp(Column& items, place where, std::int64_t first, int size, unsigned char* buffer,
                              copy_barrier& barrier) {
  items.read(where, [&]<class Source>(Source source) {
    if constexpr (std::is_pointer_v<Source>) {
      stage(source, first, 0, size, staged_tile<typename Column::stored>(source, first, buffer), barrier);
    }
  });
}

// Asks for a tile that some block will stage soon.
template <class Column>
__device__ void prefetch(Column& items, place where, std::int64_t first, int size) {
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

// route(i) is the i-th move. Threads take a unit each and not an item, so that stores are coalesced for any item size.
template <int Threads, class Staged, int Units, class Route>
__device__ void write_out(const units<Staged, Units>* staged, int size, Route route) {
  using unit = std::remove_reference_t<decltype(route(0U).to->unit[0])>;
  constexpr unsigned batch = 4;
  const auto end = static_cast<unsigned>(size * Units);
  unsigned next = threadIdx.x;
  for (; next + (batch - 1) * Threads < end; next += batch * Threads) {
    unit value[batch];
    unit* address[batch];
#pragma unroll
    for (unsigned k = 0; k < batch; ++k) {
      const unsigned i = next + k * Threads;
      const auto move = route(i / Units);
      value[k] = static_cast<unit>(staged[move.from].unit[i % Units]);
      address[k] = &move.to->unit[i % Units];
    }
#pragma unroll
    for (unsigned k = 0; k < batch; ++k) *address[k] = value[k];
  }
#pragma unroll 1
  for (; next < end; next += Threads) {
    const auto move = route(next / Units);
    move.to->unit[next % Units] = static_cast<unit>(staged[move.from].unit[next % Units]);
  }
}

// The same, where all moves lead into one column.
template <int Threads, class Staged, class Stored, class Route>
__device__ void write_out(const Staged* staged, Stored* target, int size, Route route) {
  write_out<Threads>(staged, size, [&](unsigned i) {
    const item_move move = route(i);
    return item_address<Stored>{move.from, target + move.to};
  });
}

}  // namespace lockstep::detail
