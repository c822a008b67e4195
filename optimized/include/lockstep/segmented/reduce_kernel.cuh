// The kernels of a reduction over segments. No block waits for another.
//
// Each warp walks its share of the work (balance.cuh) in batches of 32 segments. A segment gets as many lanes as it can
// keep busy, from one to all, and a round takes as many segments as fit the warp. A share may begin or end within a
// segment. The parts of such a cut segment are joined within the block, and then across blocks by a second kernel.
#pragma once

#include <cstdint>

#include <lockstep/reduce/input.cuh>
#include <lockstep/segmented/balance.cuh>
#include <lockstep/segmented/totals.cuh>

namespace lockstep::detail {

// Consecutive items as packs, with loose items before and after them. As in a plain reduction, packs start at 16-byte
// boundaries if the order does not matter, and otherwise at multiples of their size, whatever the address.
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

  // If there are several, each gets a pack.
  template <int Loads>
  [[nodiscard]] __device__ int lanes_wanted() const {
    return packs <= Loads ? 1 : (static_cast<int>(smaller<std::int64_t>(packs, 32 * Loads)) + Loads - 1) / Loads;
  }

  // Calls visit(a pack or an item, its distance from `begin`) for the share of one of so many lanes.
  template <int Loads, class Visit>
  __device__ void for_each(Input& input, int rank, int lanes, Visit visit) const {
    if constexpr (packable<Input>) {
      // The loose items are loaded first and used last, so that their trip to memory overlaps the packs'.
      const item* first = input + begin + before;
      loose_items front, back;
      if (before + after > 0) {
        front.load(input + begin, rank == 0 ? before : 0);
        back.load(first + packs * pack_size, rank == lanes - 1 ? after : 0);
      }
      if (follows_address || alignof(item) == 16 || reinterpret_cast<std::uintptr_t>(input) % 16 == 0) {
        const auto* vectors = reinterpret_cast<const uint4*>(first);
        stream<pack<item>, Loads>([&](std::int64_t i) { return pack<item>{vectors[i]}; }, rank, lanes, visit);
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
  // Fewer than a pack. Registers hold the first three.
  struct loose_items {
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
      const auto left = static_cast<int>(smaller<std::int64_t>(packs - first, 32 * Loads));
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

// What one lane does in a round: it is number `rank` of the `lanes` that read the segment which lane `owner` holds.
// An idle lane has none.
struct lane_task {
  int owner, rank, lanes;
};

// Deals a warp's lanes to a batch of segments, in order. Lane s says how many segment s wants: 0 past the batch's end.
class lane_dealer {
 public:
  __device__ explicit lane_dealer(int wanted) : wanted_(wanted) {
    segments_ = __popc(__ballot_sync(all_lanes, wanted > 0));
    one_each_ = __all_sync(all_lanes, wanted <= 1);
    if (!one_each_) through_own_ = warp::inclusive_sum(wanted);
  }

  [[nodiscard]] __device__ bool is_done() const { return dealt_ == segments_; }

  __device__ lane_task next_round() {
    const int lane = warp::lane();
    if (one_each_) {
      dealt_ = segments_;
      return {lane, 0, wanted_};
    }
    const bool fits = wanted_ > 0 && lane >= dealt_ && through_own_ <= 32;
    const unsigned first_lanes = warp::any_bits_of_word(fits ? 1U << (through_own_ - wanted_) : 0);
    const unsigned up_to_own = first_lanes & all_lanes >> (31 - lane);
    const int owner = dealt_ + __popc(up_to_own) - 1, rank = lane - static_cast<int>(highest_bit(up_to_own));
    const int lanes = __shfl_sync(all_lanes, wanted_, owner);
    dealt_ += __popc(first_lanes);
    through_own_ -= __shfl_sync(all_lanes, through_own_, dealt_ - 1);
    return {owner, rank, rank < lanes ? lanes : 0};
  }

 private:
  int wanted_, segments_ = 0;
  bool one_each_ = false;
  int through_own_ = 0, dealt_ = 0;
};

// The part of a cut segment that one warp or block has read.
template <class Reducer>
struct segment_part {
  std::int64_t index;  // the segment's, or -1 if there is no such part
  int last_warp;       // which has the segment's last item
  segment_total<Reducer> total;

  __device__ void set_total(Reducer& reducer, const segment_total<Reducer>& given) {
    total.clear(), total.join(reducer, given);
  }
};

// `inherited` is of a segment that began earlier. `unfinished` is of one that begins here and ends later.
template <class Reducer>
struct cut_parts {
  segment_part<Reducer> inherited, unfinished;
};

// In shared memory, which leaves the registers to the loads.
template <class Reducer>
struct alignas(16) warp_state {
  segment batch[32];
  std::int64_t share_size, skipped;  // the second of the inherited segment's items
  cut_parts<Reducer> cut;
};

template <class Reducer, int Warps>
struct segmented_reduce_shared {
  work_in_block<Warps> work;
  warp_state<Reducer> warps[Warps];
};

// Each lane's segment of one batch after another. Offsets are loaded a batch ahead.
template <class Segments>
class segment_batches {
 public:
  __device__ segment_batches(Segments& segments, std::int64_t /*count*/, std::int64_t /*first*/)
      : segments_(segments) {}
  __device__ segment take(std::int64_t index, std::int64_t count) { return segments_[smaller(index, count - 1)]; }

 private:
  Segments& segments_;
};

template <class Begins, class Ends, class Count>
class segment_batches<offset_segments<Begins, Ends, Count>> {
 public:
  __device__ segment_batches(offset_segments<Begins, Ends, Count>& segments, std::int64_t count, std::int64_t first)
      : segments_(segments) {
    load(first + warp::lane(), count);
  }

  __device__ segment take(std::int64_t index, std::int64_t count) {
    const segment taken = segments_.clamped(next_);
    load(index + 32, count);
    return taken;
  }

 private:
  __device__ void load(std::int64_t index, std::int64_t count) {
    if (index < count) next_ = segments_.load(index);
  }

  offset_segments<Begins, Ends, Count>& segments_;
  typename offset_segments<Begins, Ends, Count>::offsets next_{};
};

// By a warp. It finishes the segments that lie wholly in its share, and leaves the parts of the others in `state.cut`.
template <int Loads, class Input, class Segments, class Reducer>
__device__ void reduce_share(Input& input, Segments& segments, std::int64_t count, Reducer& reducer,
                             const work_share& share, int segment_cost, int warp_number, warp_state<Reducer>& state) {
  using packed = packed_part<Input, segment_total<Reducer>::any_order>;
  if (warp::lane() == 0) {
    state.share_size = share.size, state.skipped = share.start.skipped;
    state.cut.inherited.index = share.start.skipped > 0 ? share.start.index : -1;
    state.cut.inherited.last_warp = warp_number;
    state.cut.unfinished.index = -1;
  }
  segment_batches<Segments> batches(segments, count, share.start.index);
  bool inherits = share.start.skipped > 0 && warp::lane() == 0;
#pragma unroll 1
  for (std::int64_t first = share.start.index, left = share.left; first < count && left > 0; first += 32) {
    // Trim the batch to the share.
    __syncwarp();
    bool has_segment = first + warp::lane() < count, is_cut = inherits;
    segment own = batches.take(first + warp::lane(), count);
    if (inherits) own.begin += state.skipped;
    // One reduction of capped work settles most batches.
    constexpr unsigned cap = 1U << 26;
    const std::int64_t work = has_segment ? own.size() + segment_cost : 0;
    std::int64_t of_batch = warp::sum(static_cast<unsigned>(smaller<std::int64_t>(work, cap)));
    if (of_batch > smaller<std::int64_t>(left, cap - 1)) {
      const std::int64_t through_own = warp::inclusive_sum(work), room = left - (through_own - work);
      of_batch = __shfl_sync(all_lanes, through_own, 31);
      has_segment = has_segment && room > 0;
      if (has_segment && room < own.size()) {
        segment_part<Reducer>& part = inherits ? state.cut.inherited : state.cut.unfinished;
        part.index = first + warp::lane();
        part.last_warp = warp_number + static_cast<int>((own.size() - room - 1) / state.share_size) + 1;
        own.end = own.begin + room, is_cut = true;
      }
    }
    left -= of_batch, inherits = false;
    state.batch[warp::lane()] = own;
    const unsigned cut_lanes = __ballot_sync(all_lanes, is_cut);
    __syncwarp();

#pragma unroll 1
    for (lane_dealer dealer(has_segment ? packed(input, own).template lanes_wanted<Loads>() : 0); !dealer.is_done();) {
      // Read.
      const lane_task task = dealer.next_round();
      const std::int64_t index = first + task.owner;
      const auto is_inherited = [&] { return index == state.cut.inherited.index; };
      segment_total<Reducer> total;
      total.clear();
      if (task.lanes > 0) {
        const std::int64_t skipped = is_inherited() ? state.skipped : 0;
        packed(input, state.batch[task.owner])
            .template for_each<Loads>(input, task.rank, task.lanes,
                                      [&](auto& items, std::int64_t at) { total.add(reducer, items, skipped + at); });
      }

      // Join each segment's lanes into its first.
#pragma unroll 1
      for (int distance = 1; __any_sync(all_lanes, distance < task.lanes); distance *= 2) {
        total.join_lane_above(reducer, distance, (task.rank & distance) == 0 && task.rank + distance < task.lanes);
      }
      if (task.lanes > 0 && task.rank == 0) {
        if ((cut_lanes >> task.owner & 1) == 0) {
          total.finish(reducer, index);
        } else {
          (is_inherited() ? state.cut.inherited : state.cut.unfinished).set_total(reducer, total);
        }
      }
    }
  }
}

inline namespace LOCKSTEP_DETAIL_BUILD {

// `of_blocks` is null if no two blocks can share a segment.
template <class Tuned, class Input, class Segments, class Reducer>
__global__ void __launch_bounds__(Tuned::policy.threads,
                                  resident_blocks_bound(Tuned::policy.threads, Tuned::policy.blocks_per_multiprocessor))
    segmented_reduce_kernel(Input input, Segments segments, work_terms terms, work_tree tree,
                            cut_parts<Reducer>* of_blocks, Reducer reducer) {
  constexpr int warps = Tuned::policy.threads / 32;
  auto& shared = simt::shared<segmented_reduce_shared<Reducer, warps>>();
  // The shuffle tells the compiler that a warp's lanes branch together on this.
  const int own = __shfl_sync(all_lanes, warp::index(), 0), first_warp = static_cast<int>(blockIdx.x) * warps;
  if (tree.of_runs != nullptr) simt::wait_for_previous_kernel();
  if (of_blocks != nullptr) {
    simt::let_next_kernel_start();
    if (threadIdx.x == 0) of_blocks[blockIdx.x].unfinished.index = -1;
  }

  const std::int64_t count = segments.count.read();
  const work_share share = find_share(segments, count, terms, own, tree, shared.work);
  reduce_share<Tuned::policy.loads>(input, segments, count, reducer, share, terms.segment_cost, first_warp + own,
                                    shared.warps[own]);
  __syncthreads();

  // Thread 0 follows the segment that the block inherited, and thread w + 1 the one that warp w left unfinished.
  const auto thread = static_cast<int>(threadIdx.x);
  if (thread > warps) return;
  segment_part<Reducer>& part = thread == 0 ? shared.warps[0].cut.inherited : shared.warps[thread - 1].cut.unfinished;
  if (part.index < 0) return;
#pragma unroll 1
  for (int next = larger(thread, 1); next < warps && first_warp + next <= part.last_warp; ++next) {
    part.total.join(reducer, shared.warps[next].cut.inherited.total);
  }
  if (thread > 0 && part.last_warp < first_warp + warps) {
    part.total.finish(reducer, part.index);
  } else {
    segment_part<Reducer>& of_block = thread == 0 ? of_blocks[blockIdx.x].inherited : of_blocks[blockIdx.x].unfinished;
    of_block.index = part.index, of_block.last_warp = part.last_warp;
    of_block.set_total(reducer, part.total);
  }
}

inline constexpr int join_blocks_threads = 128;

// A warp for each block of the kernel above, which had `block_warps`. It finishes the segment that its block began.
template <class Reducer>
__global__ void __launch_bounds__(join_blocks_threads)
    join_blocks_kernel(const cut_parts<Reducer>* of_blocks, int blocks, int block_warps, Reducer reducer) {
  simt::wait_for_previous_kernel();
  const int block = static_cast<int>(blockIdx.x) * (join_blocks_threads / 32) + warp::index();
  if (block >= blocks || of_blocks[block].unfinished.index < 0) return;
  const segment_part<Reducer>& start = of_blocks[block].unfinished;
  const int parts = start.last_warp / block_warps - block + 1;
  segment_total<Reducer> total;
  total.clear();
#pragma unroll(sizeof(total) <= 32 ? 4 : 1)
  for (int i = warp::lane(); i < parts; i += 32)
    total.join(reducer, i == 0 ? start.total : of_blocks[block + i].inherited.total);
#pragma unroll 1
  for (int distance = 1; distance < smaller(parts, 32); distance *= 2) {
    total.join_lane_above(reducer, distance, (warp::lane() & distance) == 0 && warp::lane() + distance < parts);
  }
  if (warp::lane() == 0) total.finish(reducer, start.index);
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
