// The kernel of a reduction over segments. No block waits for another. Few segments are read directly (direct.cuh).
//
// For the rest, each warp walks its share of the work (balance.cuh) in batches of 32 segments. A segment gets as many
// lanes as it can keep busy, from one to all, and a round takes as many segments as fit the warp. A share may begin or
// end within a segment. The parts of such a cut segment are joined within the block, and then across blocks by the last
// to end.
#pragma once

#include <cstdint>

#include <lockstep/reduce/kernel.cuh>
#include <lockstep/segmented/balance.cuh>
#include <lockstep/segmented/direct.cuh>

namespace lockstep::detail {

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
  std::int64_t count, share_size, work_left;
  std::int64_t skipped;  // of the inherited segment's items
  cut_parts<Reducer> cut;
};

template <class Reducer, int Warps>
struct segmented_reduce_shared {
  group_table groups;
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
                             const work_share& share, const work_terms& terms, int warp_number,
                             warp_state<Reducer>& state) {
  using packed = packed_part<Input, segment_total<Reducer>::any_order>;
  if (warp::lane() == 0) {
    state.count = count, state.share_size = share.size, state.work_left = share.left,
    state.skipped = share.start.skipped;
    state.cut.inherited.index = share.start.skipped > 0 ? share.start.index : -1;
    state.cut.inherited.last_warp = warp_number;
    state.cut.unfinished.index = -1;
  }
  segment_batches<Segments> batches(segments, count, share.start.index);
  bool inherits = share.start.skipped > 0 && warp::lane() == 0;
#pragma unroll 1
  for (std::int64_t first = share.start.index;; first += 32) {
    __syncwarp();
    count = state.count;
    const std::int64_t left = state.work_left;
    if (first >= count || left <= 0) return;

    // Trim the batch to the share.
    bool has_segment = first + warp::lane() < count, is_cut = inherits;
    segment own = batches.take(first + warp::lane(), count);
    const bool is_left_out = own.size() <= terms.longest_left_out(count);
    if (is_left_out) own.end = own.begin;
    if (inherits) own.begin += state.skipped;
    // One reduction of capped work settles most batches.
    constexpr unsigned cap = 1U << 26;
    const std::int64_t work = has_segment ? own.size() + terms.segment_cost : 0;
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
    inherits = false;
    state.batch[warp::lane()] = own;
    const unsigned whole_lanes = __ballot_sync(all_lanes, !is_cut && !is_left_out);
    __syncwarp();
    if (warp::lane() == 0) state.work_left = left - of_batch;

#pragma unroll 1
    for (lane_dealer dealer(has_segment ? packed(input, own).template lanes_wanted<Loads>() : 0); !dealer.is_done();) {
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

      join_lanes(total, reducer, task.rank, task.lanes);
      if (task.lanes > 0 && task.rank == 0) {
        if ((whole_lanes >> task.owner & 1) != 0) {
          total.finish(reducer, index);
        } else if (state.batch[task.owner].size() > 0) {
          (is_inherited() ? state.cut.inherited : state.cut.unfinished).set_total(reducer, total);
        }
      }
    }
  }
}

// By a block's first threads. Thread 0 follows the segment that the block inherited, and thread w + 1 the one that warp
// w left unfinished.
template <int Warps, class Reducer>
__device__ void join_warps(warp_state<Reducer> (&warps)[Warps], Reducer& reducer, cut_parts<Reducer>* of_blocks) {
  const int thread = static_cast<int>(threadIdx.x), first_warp = static_cast<int>(blockIdx.x) * Warps;
  if (thread > Warps) return;
  segment_part<Reducer>& part = thread == 0 ? warps[0].cut.inherited : warps[thread - 1].cut.unfinished;
  if (part.index < 0) return;
#pragma unroll 1
  for (int next = larger(thread, 1); next < Warps && first_warp + next <= part.last_warp; ++next) {
    part.total.join(reducer, warps[next].cut.inherited.total);
  }
  if (thread > 0 && part.last_warp < first_warp + Warps) {
    part.total.finish(reducer, part.index);
  } else {
    segment_part<Reducer>& of_block = thread == 0 ? of_blocks[blockIdx.x].inherited : of_blocks[blockIdx.x].unfinished;
    of_block.index = part.index, of_block.last_warp = part.last_warp;
    of_block.set_total(reducer, part.total);
  }
}

// By the last block to end. A thread finishes the segment that one block began, unless that has so many parts that its
// whole warp is faster.
template <int Warps, class Reducer>
__device__ void join_blocks(const cut_parts<Reducer>* of_blocks, int blocks, Reducer& reducer) {
  constexpr int most_for_a_thread = 32;
#pragma unroll 1
  for (int first = warp::index() * 32; first < blocks; first += 32 * Warps) {
    int own_parts = 0;
    if (const int block = first + warp::lane(); block < blocks && of_blocks[block].unfinished.index >= 0) {
      own_parts = of_blocks[block].unfinished.last_warp / Warps - block + 1;
    }
    // The first turn is for all the threads' own.
    unsigned of_warp = __ballot_sync(all_lanes, own_parts > most_for_a_thread);
#pragma unroll 1
    for (int holder = warp::lane(), rank = 0, lanes = 1;; rank = warp::lane(), lanes = 32) {
      int parts = __shfl_sync(all_lanes, own_parts, holder);
      if (lanes == 1 && parts > most_for_a_thread) parts = 0;
      const cut_parts<Reducer>* cut = of_blocks + first + holder;
      segment_total<Reducer> total;
      total.clear();
#pragma unroll(sizeof(total) <= 32 ? 8 : 1)
      for (int i = rank; i < parts; i += lanes)
        total.join(reducer, i == 0 ? cut->unfinished.total : cut[i].inherited.total);
      join_lanes(total, reducer, rank, lanes);
      if (rank == 0 && parts > 0) total.finish(reducer, cut->unfinished.index);
      if (of_warp == 0) break;
      holder = static_cast<int>(highest_bit(of_warp));
      of_warp ^= 1U << holder;
    }
  }
}

inline namespace LOCKSTEP_DETAIL_BUILD {

// `of_blocks` is null if the host knows that no two blocks share a segment. Otherwise, with no_slot, the previous
// kernel has cleared the tree's counters.
template <class Tuned, class Input, class Segments, class Reducer>
__global__ void __launch_bounds__(Tuned::policy.threads,
                                  resident_blocks_bound(Tuned::policy.threads, Tuned::policy.blocks_per_multiprocessor))
    segmented_reduce_kernel(Input input, Segments segments, work_terms terms, int slot, work_tree tree,
                            cut_parts<Reducer>* of_blocks, Reducer reducer) {
  constexpr int warps = Tuned::policy.threads / 32;
  auto& shared = simt::shared<segmented_reduce_shared<Reducer, warps>>();
  // The shuffle tells the compiler that a warp's lanes branch together on this.
  const int own = __shfl_sync(all_lanes, warp::index(), 0), block = static_cast<int>(blockIdx.x);
  simt::wait_for_previous_kernel();
  const std::int64_t count = segments.count.read();

  // Read few segments directly.
  if (count <= terms.few_segments) {
    reduce_directly<Tuned::policy>(input, segments, static_cast<int>(count), reducer, terms, own,
                                   [&](int warp) -> auto& { return shared.warps[warp].cut.inherited.total; });
    if (of_blocks == nullptr) return;
  }

  // Share out the rest among one wave of blocks.
  if (block >= terms.blocks || !has_work_to_share(segments, count, terms, shared.groups)) return;
  const bool blocks_share = !deals_whole_rows<Segments>(count, terms);
  if (blocks_share && threadIdx.x == 0) of_blocks[block].unfinished.index = -1;
  const work_share share = find_share<warps>(segments, count, terms, own, tree, shared.groups);
  reduce_share<Tuned::policy.loads>(input, segments, count, reducer, share, terms, block * warps + own,
                                    shared.warps[own]);
  __syncthreads();

  // Join the parts of cut segments.
  join_warps(shared.warps, reducer, of_blocks);
  if (!blocks_share) return;
  __syncthreads();
  if (block::any(threadIdx.x == 0 &&
                 is_last_to_arrive(slot == no_slot ? *tree.counters : counters_in(slot), terms.blocks))) {
    join_blocks<warps>(of_blocks, terms.blocks, reducer);
  }
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
