// The kernel of a segmented reduction. No block waits for another.
//   1. If there are few segments, reduce all but the very long ones directly (direct.cuh).
//   2. Find each warp's equal share of the remaining work (balance.cuh).
//   3. Reduce the share in batches of 32 segments. Each segment gets as many lanes as it can keep busy, from 1 to 32,
//      and each round takes as many segments as fit the warp.
//   4. Fix up the segments that cross shares: combine their partial totals within the block, and then across blocks,
//      which the last block to finish does.
#pragma once

#include <cstdint>

#include <lockstep/reduce/kernel.cuh>
#include <lockstep/segmented/balance.cuh>
#include <lockstep/segmented/direct.cuh>

namespace lockstep::detail {

// One lane's work in a round: it is number `rank` of the `lanes` that read the segment held by lane `owner`. `lanes` is
// 0 for an idle lane.
struct lane_task {
  int owner, rank, lanes;
};

// Assigns a warp's lanes to a batch of segments, in order, one round at a time. Lane s passes the number of lanes that
// segment s wants, or 0 past the end of the batch.
class lane_scheduler {
 public:
  __device__ explicit lane_scheduler(int wanted) : wanted_(wanted) {
    segments_ = __popc(__ballot_sync(all_lanes, wanted > 0));
    one_each_ = __all_sync(all_lanes, wanted <= 1);
    if (!one_each_) inclusive_total_ = warp::inclusive_sum(wanted);
  }

  [[nodiscard]] __device__ bool is_done() const { return scheduled_ == segments_; }

  __device__ lane_task next_round() {
    const int lane = warp::lane();
    if (one_each_) {
      scheduled_ = segments_;
      return {lane, 0, wanted_};
    }
    const bool fits = wanted_ > 0 && lane >= scheduled_ && inclusive_total_ <= 32;
    const unsigned first_lanes = warp::reduce_or_word(fits ? 1U << (inclusive_total_ - wanted_) : 0);
    const unsigned up_to_own = first_lanes & all_lanes >> (31 - lane);
    const int owner = scheduled_ + __popc(up_to_own) - 1, rank = lane - static_cast<int>(highest_bit(up_to_own));
    const int lanes = __shfl_sync(all_lanes, wanted_, owner);
    scheduled_ += __popc(first_lanes);
    inclusive_total_ -= __shfl_sync(all_lanes, inclusive_total_, scheduled_ - 1);
    return {owner, rank, rank < lanes ? lanes : 0};
  }

 private:
  int wanted_, segments_ = 0;
  bool one_each_ = false;
  int inclusive_total_ = 0, scheduled_ = 0;
};

// One warp's or block's total for a segment that crosses shares.
template <class Reducer>
struct partial_total {
  std::int64_t index;  // the segment's, or -1 if there is no such part
  int last_warp;       // the warp whose share has the segment's last item
  segment_total<Reducer> total;

  __device__ void set_total(Reducer& reducer, const segment_total<Reducer>& given) {
    total.clear(), total.join(reducer, given);
  }
};

// `carry_in` belongs to a segment that began in an earlier share. `carry_out` belongs to one that begins here and ends
// in a later share.
template <class Reducer>
struct partial_totals {
  partial_total<Reducer> carry_in, carry_out;
};

// Kept in shared memory, to leave the registers for loads in flight.
template <class Reducer>
struct alignas(16) warp_state {
  segment batch[32];
  std::int64_t count, share_size, work_left;
  std::int64_t skipped;  // the items of the carry-in segment that earlier shares have
  partial_totals<Reducer> partials;
};

template <class Reducer, int Warps>
struct segmented_reduce_shared {
  group_table groups;
  warp_state<Reducer> warps[Warps];
};

// Gives each lane its segment of one batch after another. Offsets are loaded one batch ahead.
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

// Called by a whole warp. It writes the results of the segments that lie entirely in its share, and leaves the others'
// partial totals in `state.partials`.
template <int Loads, class Input, class Segments, class Reducer>
__device__ void reduce_share(Input& input, Segments& segments, std::int64_t count, Reducer& reducer,
                             const work_share& share, const balance_parameters& balance, int warp_number,
                             warp_state<Reducer>& state) {
  using packed = packed_part<Input, segment_total<Reducer>::any_order>;
  if (warp::lane() == 0) {
    state.count = count, state.share_size = share.size, state.work_left = share.left,
    state.skipped = share.start.skipped;
    state.partials.carry_in.index = share.start.skipped > 0 ? share.start.index : -1;
    state.partials.carry_in.last_warp = warp_number;
    state.partials.carry_out.index = -1;
  }
  segment_batches<Segments> batches(segments, count, share.start.index);
  bool has_carry_in = share.start.skipped > 0 && warp::lane() == 0;
#pragma unroll 1
  for (std::int64_t first = share.start.index;; first += 32) {
    __syncwarp();
    count = state.count;
    const std::int64_t left = state.work_left;
    if (first >= count || left <= 0) return;

    // Trim the batch to the share.
    bool has_segment = first + warp::lane() < count, is_partial = has_carry_in;
    segment own = batches.take(first + warp::lane(), count);
    const bool was_reduced_directly = own.size() <= balance.max_direct_size(count);
    if (was_reduced_directly) own.end = own.begin;
    if (has_carry_in) own.begin += state.skipped;
    // A 32-bit sum of clamped work is enough to show that most batches fit the share. Only the others need the 64-bit
    // scan.
    constexpr unsigned cap = 1U << 26;
    const std::int64_t work = has_segment ? own.size() + balance.segment_cost : 0;
    std::int64_t of_batch = warp::sum(static_cast<unsigned>(smaller<std::int64_t>(work, cap)));
    if (of_batch > smaller<std::int64_t>(left, cap - 1)) {
      const std::int64_t inclusive_total = warp::inclusive_sum(work), room = left - (inclusive_total - work);
      of_batch = __shfl_sync(all_lanes, inclusive_total, 31);
      has_segment = has_segment && room > 0;
      if (has_segment && room < own.size()) {
        partial_total<Reducer>& part = has_carry_in ? state.partials.carry_in : state.partials.carry_out;
        part.index = first + warp::lane();
        part.last_warp = warp_number + static_cast<int>((own.size() - room - 1) / state.share_size) + 1;
        own.end = own.begin + room, is_partial = true;
      }
    }
    has_carry_in = false;
    state.batch[warp::lane()] = own;
    const unsigned whole_lanes = __ballot_sync(all_lanes, !is_partial && !was_reduced_directly);
    __syncwarp();
    if (warp::lane() == 0) state.work_left = left - of_batch;

#pragma unroll 1
    for (lane_scheduler scheduler(has_segment ? packed(input, own).template lanes_wanted<Loads>() : 0);
         !scheduler.is_done();) {
      const lane_task task = scheduler.next_round();
      const std::int64_t index = first + task.owner;
      const auto is_carry_in = [&] { return index == state.partials.carry_in.index; };
      segment_total<Reducer> total;
      total.clear();
      if (task.lanes > 0) {
        const std::int64_t skipped = is_carry_in() ? state.skipped : 0;
        packed(input, state.batch[task.owner])
            .template for_each<Loads, true>(input, task.rank, task.lanes, [&](auto& items, std::int64_t at) {
              total.add(reducer, items, skipped + at);
            });
      }

      join_lanes(total, reducer, task.rank, task.lanes);
      if (task.lanes > 0 && task.rank == 0) {
        if ((whole_lanes >> task.owner & 1) != 0) {
          total.finish(reducer, index);
        } else if (state.batch[task.owner].size() > 0) {
          (is_carry_in() ? state.partials.carry_in : state.partials.carry_out).set_total(reducer, total);
        }
      }
    }
  }
}

// Combines partial totals within a block. Thread 0 handles the block's carry-in, and thread w + 1 the carry-out of warp
// w.
template <int Warps, class Reducer>
__device__ void join_warps(warp_state<Reducer> (&warps)[Warps], Reducer& reducer, partial_totals<Reducer>* of_blocks) {
  const int thread = static_cast<int>(threadIdx.x), first_warp = static_cast<int>(blockIdx.x) * Warps;
  if (thread > Warps) return;
  partial_total<Reducer>& part = thread == 0 ? warps[0].partials.carry_in : warps[thread - 1].partials.carry_out;
  if (part.index < 0) return;
#pragma unroll 1
  for (int next = larger(thread, 1); next < Warps && first_warp + next <= part.last_warp; ++next) {
    part.total.join(reducer, warps[next].partials.carry_in.total);
  }
  if (thread > 0 && part.last_warp < first_warp + Warps) {
    part.total.finish(reducer, part.index);
  } else {
    partial_total<Reducer>& of_block = thread == 0 ? of_blocks[blockIdx.x].carry_in : of_blocks[blockIdx.x].carry_out;
    of_block.index = part.index, of_block.last_warp = part.last_warp;
    of_block.set_total(reducer, part.total);
  }
}

// Combines partial totals across blocks, in the last block to finish. One thread handles each block's carry-out, unless
// the segment spans more than max_for_a_thread blocks. A whole warp is then faster.
template <int Warps, class Reducer>
__device__ void join_blocks(const partial_totals<Reducer>* of_blocks, int blocks, Reducer& reducer) {
  constexpr int max_for_a_thread = 32;
#pragma unroll 1
  for (int first = warp::index() * 32; first < blocks; first += 32 * Warps) {
    int own_parts = 0;
    if (const int block = first + warp::lane(); block < blocks && of_blocks[block].carry_out.index >= 0) {
      own_parts = of_blocks[block].carry_out.last_warp / Warps - block + 1;
    }
    // In the first iteration each thread handles its own segment. In each later one the warp shares a long segment.
    unsigned of_warp = __ballot_sync(all_lanes, own_parts > max_for_a_thread);
#pragma unroll 1
    for (int holder = warp::lane(), rank = 0, lanes = 1;; rank = warp::lane(), lanes = 32) {
      int parts = __shfl_sync(all_lanes, own_parts, holder);
      if (lanes == 1 && parts > max_for_a_thread) parts = 0;
      const partial_totals<Reducer>* partials = of_blocks + first + holder;
      segment_total<Reducer> total;
      total.clear();
#pragma unroll(sizeof(total) <= 32 ? 8 : 1)
      for (int i = rank; i < parts; i += lanes)
        total.join(reducer, i == 0 ? partials->carry_out.total : partials[i].carry_in.total);
      join_lanes(total, reducer, rank, lanes);
      if (rank == 0 && parts > 0) total.finish(reducer, partials->carry_out.index);
      if (of_warp == 0) break;
      holder = static_cast<int>(highest_bit(of_warp));
      of_warp ^= 1U << holder;
    }
  }
}

inline namespace LOCKSTEP_DETAIL_BUILD {

// `of_blocks` is null if the host knows that no segment crosses blocks. Otherwise the arrival counter is in `slot`, or
// with no_slot in `tree`, where the previous kernel has cleared it.
template <class Tuned, class Input, class Segments, class Reducer>
__global__ void __launch_bounds__(Tuned::policy.threads,
                                  resident_blocks_bound(Tuned::policy.threads, Tuned::policy.blocks_per_multiprocessor))
    segmented_reduce_kernel(Input input, Segments segments, balance_parameters balance, int slot, work_tree tree,
                            partial_totals<Reducer>* of_blocks, Reducer reducer) {
  constexpr int warps = Tuned::policy.threads / 32;
  auto& shared = simt::shared<segmented_reduce_shared<Reducer, warps>>();
  // The shuffle tells the compiler that the value is warp-uniform.
  const int own = __shfl_sync(all_lanes, warp::index(), 0), block = static_cast<int>(blockIdx.x);
  simt::wait_for_previous_kernel();
  const std::int64_t count = segments.count.read();

  // 1. Reduce directly.
  if (count <= balance.few_segments) {
    reduce_directly<Tuned::policy>(input, segments, static_cast<int>(count), reducer, balance, own,
                                   [&](int warp) -> auto& { return shared.warps[warp].partials.carry_in.total; });
    if (of_blocks == nullptr) return;
  }

  // 2 and 3. Balance the rest over one wave of blocks, and reduce it.
  if (block >= balance.blocks || !has_work_to_share(segments, count, balance, shared.groups)) return;
  const bool blocks_share = !blocks_take_whole_rows<Segments>(count, balance);
  if (blocks_share && threadIdx.x == 0) of_blocks[block].carry_out.index = -1;
  const work_share share = find_share<warps>(segments, count, balance, own, tree, shared.groups);
  reduce_share<Tuned::policy.loads>(input, segments, count, reducer, share, balance, block * warps + own,
                                    shared.warps[own]);
  __syncthreads();

  // 4. Fix up.
  join_warps(shared.warps, reducer, of_blocks);
  if (!blocks_share) return;
  __syncthreads();
  if (block::any(threadIdx.x == 0 &&
                 is_last_to_arrive(slot == no_slot ? *tree.counters : counters_in(slot), balance.blocks))) {
    join_blocks<warps>(of_blocks, balance.blocks, reducer);
  }
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
