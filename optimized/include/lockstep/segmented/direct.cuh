// Reduces a small number of segments without load balancing: one warp for each short segment, and a whole block for
// each longer one.
#pragma once

#include <cstdint>

#include <lockstep/segmented/balance.cuh>
#include <lockstep/segmented/packed_part.cuh>
#include <lockstep/segmented/totals.cuh>

namespace lockstep::detail {

// Block b takes segments b, b + direct_blocks, and so on: at most one for each of its warps. It skips those above
// `direct_items`. total_of_warp(w) returns temporary space in shared memory for warp w.
template <reduce_policy Policy, class Input, class Segments, class Reducer, class TotalOfWarp>
__device__ void reduce_directly(Input& input, Segments& segments, int count, Reducer& reducer,
                                const balance_parameters& balance, int own, TotalOfWarp total_of_warp) {
  using packed = packed_part<Input, segment_total<Reducer>::any_order>;
  // A longer segment has at least one pack for every thread of the block.
  constexpr int max_for_a_warp = (Policy.threads + 2) * packed::pack_size;
  const auto index_of = [&](int turn) { return static_cast<int>(blockIdx.x) + turn * balance.direct_blocks; };
  const segment held = index_of(warp::lane()) < count ? segments[index_of(warp::lane())] : segment{};
  const bool is_short = index_of(warp::lane()) < count && held.size() <= max_for_a_warp;

  // Each warp first reduces its own short segment, and then joins in on the block's longer ones.
  unsigned of_warp = __ballot_sync(all_lanes, is_short && warp::lane() == own);
  unsigned of_block = __ballot_sync(all_lanes, held.size() > max_for_a_warp && held.size() <= balance.direct_items);
#pragma unroll 1
  while ((of_warp | of_block) != 0) {
    const bool is_blocks = of_warp == 0;
    const auto turn = static_cast<int>(highest_bit(is_blocks ? of_block : of_warp));
    of_block &= ~(1U << turn), of_warp = 0;
    const packed items(input, {__shfl_sync(all_lanes, held.begin, turn), __shfl_sync(all_lanes, held.end, turn)});
    const int lanes = is_blocks ? Policy.threads : items.template lanes_wanted<1>();
    const int rank = is_blocks ? static_cast<int>(threadIdx.x) : warp::lane();
    segment_total<Reducer> total;
    total.clear();
    if (rank < lanes) {
      items.template for_each<Policy.loads>(input, rank, lanes,
                                            [&](auto& loaded, std::int64_t at) { total.add(reducer, loaded, at); });
    }
    join_lanes(total, reducer, warp::lane(), smaller(lanes, 32));
    if (is_blocks) {
      if (warp::lane() == 0) total_of_warp(own).clear(), total_of_warp(own).join(reducer, total);
      __syncthreads();
#pragma unroll(sizeof(total) <= 32 ? 8 : 1)
      for (int next = 1; next < Policy.threads / 32 && rank == 0; ++next) total.join(reducer, total_of_warp(next));
      __syncthreads();
    }
    if (rank == 0) total.finish(reducer, index_of(turn));
  }
}

}  // namespace lockstep::detail
