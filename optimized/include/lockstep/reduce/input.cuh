// Distributes a reduction's input over blocks and threads, in 16-byte vector loads (packs).
#pragma once

#include <cstdint>
#include <type_traits>

#include <lockstep/common/block.cuh>
#include <lockstep/common/iterators.cuh>
#include <lockstep/common/storage.cuh>
#include <lockstep/reduce/policy.cuh>

namespace lockstep::detail {

template <class Input>
concept packable = std::is_same_v<Input, const value_t<Input>*> && std::is_trivially_copyable_v<value_t<Input>> &&
                   16 % sizeof(value_t<Input>) == 0;

template <class Input>
inline constexpr int pack_size_of = packable<Input> ? 16 / sizeof(value_t<Input>) : 1;

// Loads a misaligned pack in the widest pieces that the type's alignment allows. All but the first piece hit in L1.
template <class Item, class Index>
__device__ pack<Item> load_pack_in_pieces(const Item* items, Index index) {
  using piece = unsigned_of<alignof(Item)>;
  constexpr int count = 16 / sizeof(piece);
  struct {
    piece at[count];
  } pieces;
#pragma unroll
  for (int i = 0; i < count; ++i) pieces.at[i] = reinterpret_cast<const piece*>(items)[index * count + i];
  return {from_bits<uint4>(pieces)};
}

// The items that a block loads at once.
template <class Input, reduce_policy Policy>
inline constexpr int tile_items = Policy.threads * Policy.loads * pack_size_of<Input>;

// A grid-stride loop over tiles. Which items a thread gets, and in which order, depends only on the count and the grid
// size, so floating-point sums repeat from run to run. With `AnyOrder` it may depend on the address too, and packs then
// start at the first 16-byte boundary.
//
// A small call is bound by instruction latency, so `OneTile` gives it 32-bit indices and no loop.
template <class Input, reduce_policy Policy, bool AnyOrder, bool OneTile = false>
class grid_stride_input {
  using item = value_t<Input>;
  using index_type = std::conditional_t<OneTile, std::uint32_t, std::uint64_t>;
  static constexpr int pack_size = pack_size_of<Input>;
  static constexpr bool skips_to_boundary = pack_size > 1 && AnyOrder && sizeof(item) == alignof(item);
  static constexpr int tile = Policy.threads * Policy.loads;

 public:
  __device__ grid_stride_input(Input input, std::int64_t count, int grid) : input_(input) {
    const auto n = static_cast<index_type>(count);
    if constexpr (skips_to_boundary) {
      head_ =
          static_cast<unsigned>(smaller<index_type>(-reinterpret_cast<std::uintptr_t>(input) % 16 / sizeof(item), n));
    }
    packs_ = (n - head_) / pack_size;
    leftover_ = block() == 0 ? head_ + static_cast<unsigned>((n - head_) % pack_size) : 0;
    if constexpr (!OneTile)
      blocks_ = larger(static_cast<int>(smaller<index_type>((packs_ + (tile - 1)) / tile, grid)), 1);
  }

  // The number of blocks that get at least one item, or 1 if there are no items.
  [[nodiscard]] __device__ int blocks() const { return blocks_; }

  // The number of this block's threads that get an item. They are its first threads.
  [[nodiscard]] __device__ int active_threads() const {
    return static_cast<int>(
        larger(static_cast<unsigned>(smaller<index_type>(packs_ - block() * tile, Policy.threads)), leftover_));
  }

  // Calls visit(a pack or an item, the index of its first item) for everything that this thread reads.
  template <class Visit>
  __device__ void for_each(Visit visit) {
    if constexpr (packable<Input>) {
      // The leftover items before and after the packs go to the first warp of block 0. They are loaded first and used
      // last, so that their latency overlaps that of the packs.
      const unsigned thread = threadIdx.x;
      const index_type index = thread < head_ ? thread : thread + packs_ * pack_size;
      words_of<item> leftover{};
      if (thread < leftover_) leftover = words_of<item>::from(input_[index]);
      if (skips_to_boundary || alignof(item) == 16 || reinterpret_cast<std::uintptr_t>(input_) % 16 == 0) {
        const auto* vectors = reinterpret_cast<const uint4*>(input_ + head_);
        stream<pack<item>>([&](index_type i) { return pack<item>{vectors[i]}; }, visit);
      } else {
        stream<pack<item>>([&](index_type i) { return load_pack_in_pieces(input_, i); }, visit);
      }
      if (thread < leftover_) {
        item value = leftover.value();
        visit(value, index);
      }
    } else {
      stream<item>([&](index_type i) { return read_item(input_, i); }, visit);
    }
  }

 private:
  static __device__ unsigned block() { return OneTile ? 0 : blockIdx.x; }

  // A thread issues all its loads of a tile before it uses the first.
  template <class Loaded, class Load, class Visit>
  __device__ void stream(Load load, Visit& visit) {
#pragma unroll 1
    for (index_type first = block() * tile + threadIdx.x; first < packs_; first += blocks_ * tile) {
      const int left = static_cast<int>(OneTile ? packs_ - first : smaller<index_type>(packs_ - first, tile));
      slot<Loaded> loaded[Policy.loads];
#pragma unroll
      for (int i = 0; i < Policy.loads; ++i) {
        if (i == 0 || i * Policy.threads < left) loaded[i].set(load(first + i * Policy.threads));
      }
#pragma unroll
      for (int i = 0; i < Policy.loads; ++i) {
        if (i == 0 || i * Policy.threads < left) {
          visit(loaded[i].value, head_ + (first + i * Policy.threads) * pack_size);
          loaded[i].value.~Loaded();
        }
      }
      if constexpr (OneTile) break;
    }
  }

  Input input_;
  int blocks_ = 1;
  unsigned head_ = 0;
  unsigned leftover_;
  index_type packs_;
};

}  // namespace lockstep::detail
