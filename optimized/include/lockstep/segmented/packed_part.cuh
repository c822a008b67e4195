// Distributes the items of one segment over a group of lanes, in 16-byte vector loads (packs).
#pragma once

#include <cstdint>

#include <lockstep/call/segments.cuh>
#include <lockstep/reduce/input.cuh>

namespace lockstep::detail {

// Splits consecutive items into packs, with leftover items before and after them. As in a plain reduction, packs start
// at 16-byte boundaries if the order does not matter. Otherwise they start at indices that are multiples of the pack
// size, so that the address cannot change the result.
template <class Input, bool AnyOrder>
struct packed_part {
  using item = value_t<Input>;
  static constexpr int pack_size = pack_size_of<Input>;
  static constexpr bool follows_address = AnyOrder && sizeof(item) == alignof(item);

  std::int64_t begin, packs;
  int before, after;

  __device__ packed_part([[maybe_unused]] const Input& input, const segment& part) : begin(part.begin) {
    auto place = static_cast<unsigned>(begin);
    if constexpr (packable<Input> && follows_address) place += reinterpret_cast<std::uintptr_t>(input) / sizeof(item);
    before = static_cast<int>(smaller<std::int64_t>(-place % pack_size, part.size()));
    const auto rest = static_cast<std::uint64_t>(part.size() - before);
    packs = static_cast<std::int64_t>(rest / pack_size), after = static_cast<int>(rest % pack_size);
  }

  // The lanes that this part can keep busy with `Loads` packs each, from 1 to 32. If it is more than 1, each gets at
  // least one pack.
  template <int Loads>
  [[nodiscard]] __device__ int lanes_wanted() const {
    return packs <= Loads ? 1 : (static_cast<int>(smaller<std::int64_t>(packs, 32 * Loads)) + Loads - 1) / Loads;
  }

  // Calls visit(a pack or an item, its offset from `begin`) for everything that lane `rank` of `lanes` reads.
  // `ReadsAhead` is for many short streams at once, which DRAM serves better in longer pieces.
  template <int Loads, bool ReadsAhead = false, class Visit>
  __device__ void for_each(Input& input, int rank, int lanes, Visit visit) const {
    if constexpr (packable<Input>) {
      // The leftover items are loaded first and used last, so that their latency overlaps that of the packs.
      const item* first = input + begin + before;
      leftover_items front, back;
      front.load(input + begin, rank == 0 ? before : 0);
      back.load(first + packs * pack_size, rank == lanes - 1 ? after : 0);
      if (follows_address || alignof(item) == 16 || reinterpret_cast<std::uintptr_t>(input) % 16 == 0) {
        const auto* vectors = reinterpret_cast<const uint4*>(first);
        stream<pack<item>, Loads>(
            [&](std::int64_t i) { return pack<item>{ReadsAhead ? load_and_read_ahead(vectors + i) : vectors[i]}; },
            rank, lanes, visit);
      } else {
        stream<pack<item>, Loads>([&](std::int64_t i) { return load_pack_in_pieces(first, i); }, rank, lanes, visit);
      }
      if (before + after > 0)
        front.for_each(input + begin, 0, visit),
            back.for_each(first + packs * pack_size, before + packs * pack_size, visit);
    } else {
      stream<item, Loads>([&](std::int64_t i) { return read_item(input, begin + i); }, rank, lanes, visit);
    }
  }

 private:
  // Fewer items than a pack. The first three are loaded into registers ahead of their use.
  struct leftover_items {
    static constexpr int held = smaller(pack_size - 1, 3);
    int count = 0;
    slot<words_of<item>> loaded[larger(held, 1)];

    __device__ void load(const item* items, int how_many) {
      count = how_many;
#pragma unroll
      for (int i = 0; i < held; ++i) {
        if (i < count) loaded[i].set(words_of<item>::from(items[i]));
      }
    }

    template <class Visit>
    __device__ void for_each(const item* items, std::int64_t distance, Visit& visit) const {
#pragma unroll
      for (int i = 0; i < held; ++i) {
        if (i < count) {
          item value = loaded[i].value.value();
          visit(value, distance + i);
        }
      }
      if constexpr (held < pack_size - 1) {
#pragma unroll 4
        for (int i = held; i < count; ++i) {
          item value = items[i];
          visit(value, distance + i);
        }
      }
    }
  };

  template <class Loaded, int Loads, class Load, class Visit>
  __device__ void stream(Load load, int rank, int lanes, Visit& visit) const {
#pragma unroll 1
    for (std::int64_t first = rank; first < packs; first += Loads * lanes) {
      const auto left = static_cast<int>(smaller<std::int64_t>(packs - first, 1024 * Loads));
      slot<Loaded> loaded[Loads];
#pragma unroll
      for (int i = 0; i < Loads; ++i) {
        if (i == 0 || i * lanes < left) loaded[i].set(load(first + i * lanes));
      }
#pragma unroll
      for (int i = 0; i < Loads; ++i) {
        if (i == 0 || i * lanes < left) {
          visit(loaded[i].value, before + (first + i * lanes) * pack_size);
          loaded[i].value.~Loaded();
        }
      }
    }
  }
};

}  // namespace lockstep::detail
