// Dealing a reduction's input to blocks and threads, in packs of 16 bytes.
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

// Consecutive items that one load brought.
template <class Item>
struct pack {
  static constexpr int size = 16 / sizeof(Item);
  uint4 bits;

  __device__ Item operator[](int i) const { return from_bits<Item>(bits, i * sizeof(Item)); }
};

// Which items a thread gets, and in which order, follows from the count and the number of blocks. With `AnyOrder` it
// may follow from the address too: packs then start at the first 16-byte boundary.
template <class Input, reduce_policy Policy, bool AnyOrder>
class dealt_input {
  using item = value_t<Input>;
  static constexpr int pack_size = packable<Input> ? 16 / sizeof(item) : 1;
  static constexpr bool skips_to_boundary = packable<Input> && AnyOrder && sizeof(item) == alignof(item);

 public:
  // Every one of these blocks gets an item, unless there is none. One round of loads is quicker than any exchange
  // between blocks; beyond that, more multiprocessors bring more bandwidth.
  __host__ __device__ static int blocks_for(std::int64_t n, int most) {
    const auto packs = static_cast<std::uint64_t>(n) / pack_size;
    if (packs <= Policy.threads * Policy.loads) return 1;
    constexpr int spread = (Policy.x_mode & 1) ? Policy.loads : smaller(Policy.loads, Policy.x_spread);
    return static_cast<int>(smaller<std::uint64_t>(packs / (Policy.threads * spread), most));
  }

  __device__ dealt_input(Input input, std::int64_t n, int blocks) : input_(input), blocks_(blocks) {
    if constexpr (skips_to_boundary) {
      head_ = static_cast<int>(smaller<std::int64_t>(-reinterpret_cast<std::uintptr_t>(input) % 16 / sizeof(item), n));
    }
    const auto rest = static_cast<std::uint64_t>(n - head_);
    packs_ = static_cast<std::int64_t>(rest / pack_size);
    loose_ = blockIdx.x == 0 ? head_ + static_cast<int>(rest % pack_size) : 0;
  }

  // The threads of this block that get an item are the first so many.
  [[nodiscard]] __device__ int busy_threads() const {
    const std::int64_t packs = packs_ - blockIdx.x * Policy.threads * ((Policy.x_mode & 1) ? Policy.loads : 1);
    return larger(static_cast<int>(smaller<std::int64_t>(packs, Policy.threads)), loose_);
  }

  // Calls visit(a pack or an item, the index where it starts) for this thread's share.
  template <class Visit>
  __device__ void for_each(Visit visit) {
    if constexpr (packable<Input>) {
      // The items before and after the packs go to the first warp of block 0. They are loaded now, so that their trip
      // to memory overlaps the packs'.
      const int thread = static_cast<int>(threadIdx.x);
      const std::int64_t index = thread < head_ ? thread : thread + packs_ * pack_size;
      slot<item> loose;
      if (thread < loose_) loose.set(input_[index]);
      if (skips_to_boundary || alignof(item) == 16 || reinterpret_cast<std::uintptr_t>(input_) % 16 == 0) {
        const auto* vectors = reinterpret_cast<const uint4*>(input_ + head_);
        stream<pack<item>>([&](std::int64_t i) { return pack<item>{x_load<Policy.x_mode>(vectors + i)}; }, visit);
      } else {
        stream<pack<item>, smaller(Policy.loads, 2)>([&](std::int64_t i) { return load_in_pieces(i); }, visit);
      }
      if (thread < loose_) visit(loose.value, index);
    } else {
      stream<item>([&](std::int64_t i) { return read_item(input_, i); }, visit);
    }
  }

 private:
  template <int Mode>
  static __device__ uint4 x_load(const uint4* p) {
    if constexpr ((Mode & 6) == 0) return load_once(p);
    if constexpr ((Mode & 6) == 2) return *p;
    if constexpr ((Mode & 6) == 4) return __ldcs(p);
#ifdef __CUDACC__
    if constexpr ((Mode & 6) == 6) {
      uint4 bits;
      asm volatile("ld.global.nc.L1::no_allocate.L2::256B.v4.u32 {%0, %1, %2, %3}, [%4];"
                   : "=r"(bits.x), "=r"(bits.y), "=r"(bits.z), "=r"(bits.w)
                   : "l"(p));
      return bits;
    }
#endif
  }

  // The grid sweeps memory front to back. Each round issues all its loads before it uses the first.
  template <class Loaded, int Loads = Policy.loads, class Load, class Visit>
  __device__ void stream(Load load, Visit& visit) {
    constexpr bool tiled = Policy.x_mode & 1;
    const int stride = tiled ? Policy.threads : blocks_ * Policy.threads;
    const int round = blocks_ * Policy.threads * Loads;
    for (std::int64_t first = blockIdx.x * Policy.threads * (tiled ? Loads : 1) + threadIdx.x; first < packs_;
         first += round) {
      const int left = static_cast<int>(smaller<std::int64_t>(packs_ - first, round));
      slot<Loaded> loaded[Loads];
#pragma unroll
      for (int i = 0; i < Loads; ++i) {
        if (i == 0 || i * stride < left) loaded[i].set(load(first + i * stride));
      }
#pragma unroll
      for (int i = 0; i < Loads; ++i) {
        if (i == 0 || i * stride < left) {
          visit(loaded[i].value, head_ + (first + i * stride) * pack_size);
          loaded[i].value.~Loaded();
        }
      }
    }
  }

  // A misaligned pack, in the widest pieces that the type's alignment allows. L1 serves all but the first.
  __device__ pack<item> load_in_pieces(std::int64_t index) const {
    using piece = unsigned_of<alignof(item)>;
    constexpr int count = 16 / sizeof(piece);
    piece pieces[count];
#pragma unroll
    for (int i = 0; i < count; ++i) pieces[i] = reinterpret_cast<const piece*>(input_)[index * count + i];
    return {from_bits<uint4>(pieces)};
  }

  Input input_;
  int blocks_;
  int head_ = 0;
  int loose_;
  std::int64_t packs_;
};

}  // namespace lockstep::detail
