// The job of a segmented scan with head flags: a scan by key, or over segments or rows. tile.cuh describes jobs.
// `Bounds` supplies the flags, and has:
//   bytes                               the space that it needs in a warp's buffer
//   prefetch(first, size)
//   fetch(warp_tile, copies, offset)    starts its loads into the buffer, at `offset`
//   starts(warp_tile, offset)           the head flags of a thread's items. Item 0 of the input is a head
//   has_gaps                            whether some items may be in no segment
//   covered(warp_tile, offset)          if so, flags the items to write
// An item in a gap is a head, and so is the item after it.
#pragma once

#include <cstdint>
#include <type_traits>

#include <lockstep/scan/job.cuh>

namespace lockstep::detail {

// A mask of the lowest `count` flags. `count` is at most 64.
__device__ inline item_flags flags_below(int count) { return count <= 0 ? 0 : ~item_flags{0} >> (64 - count); }

enum class run_state : int { continues, restarts };

// The aggregate of consecutive items: their total since the last head, and whether there is a head among them.
template <class Accumulator>
struct flagged_total {
  words_of<Accumulator> open_run;
  run_state state;
};

template <class Accumulator, class Operator>
struct segmented_operator {
  using total = flagged_total<Accumulator>;
  Operator op;

  __device__ Accumulator apply(const Accumulator& earlier, const Accumulator& later) {
    return convert<Accumulator>(op(earlier, later));
  }

  __device__ total operator()(const total& earlier, const total& later) {
    if (later.state == run_state::restarts) return later;
    return {words_of<Accumulator>::from(apply(earlier.open_run.value(), later.open_run.value())), earlier.state};
  }

  // The look-back's warp reduction. Only the lanes from the last head on contribute, and with short segments that is a
  // single lane.
  __device__ total warp_reduce(const total& own, int valid) {
    const unsigned restarts = __ballot_sync(all_lanes, own.state == run_state::restarts);
    auto accumulate = [&](const Accumulator& earlier, const Accumulator& later) { return apply(earlier, later); };
    return {warp::reduce_last_run(own.open_run, restarts, valid, accumulate),
            restarts != 0 ? run_state::restarts : run_state::continues};
  }
};

// `Init` is `inclusive`, or the accumulator.
template <int Items, class Accumulator, class Input, class Output, class Operator, class Init, class Bounds>
struct segmented_scan_job {
  using carry = flagged_total<Accumulator>;
  using prefix = carry;
  using run_type = thread_items<value_t<Input>, Items>;
  using result = scan_result_t<Output, Accumulator>;
  static constexpr int items = Items, bounds_at = warp_tile_bytes<Items, value_t<Input>>,
                       buffer_bytes = larger(bounds_at + Bounds::bytes, warp_tile_bytes<Items, result>),
                       held_bytes = Bounds::has_gaps ? buffer_bytes : bounds_at;

  Input input;
  Output output;
  Bounds bounds;
  segmented_operator<Accumulator, Operator> combine;
  Init init;

  __device__ void prefetch(std::int64_t first, int size) const {
    prefetch_items(input, first, size, 32);
    bounds.prefetch(first, size);
  }
  __device__ static bool overwrites_input() { return false; }
  __device__ static void finish_empty() {}

  __device__ void fetch(const scan_warp_tile<Items>& warp_tile, copy_batches& copies) const {
    warp_tile.fetch(input, copies);
    bounds.fetch(warp_tile, copies, bounds_at);
  }

  __device__ thread_aggregate<carry> reduce_items(const scan_warp_tile<Items>& warp_tile) {
    require_right_guess<Accumulator, Operator, Accumulator, value_t<Input>>();
    item_flags starts = bounds.starts(warp_tile, bounds_at);
    if (warp_tile.items_left() < Items) starts |= ~flags_below(warp_tile.items_left());
    starts &= flags_below(Items);
    const run_type run = warp_tile.read(input);
    const flag_tests heads(starts);
    words_of<Accumulator> sum{};
    for_each_below<Items>(items_to_visit(warp_tile), [&](int i) { extend(sum, item(run, i), i == 0 || heads[i]); });
    return {words_of<carry>::from({sum, starts != 0 ? run_state::restarts : run_state::continues}), starts};
  }

  __device__ void store(const scan_warp_tile<Items>& warp_tile, item_flags starts, const maybe<prefix>& before) {
    item_flags covered = 0;
    if constexpr (Bounds::has_gaps) covered = bounds.covered(warp_tile, bounds_at);
    const run_type run = warp_tile.read(input);
    const flag_tests heads(starts);
    thread_items<result, Items> results;
    words_of<Accumulator> sum = before.value().open_run;
    for_each_below<Items>(items_to_visit(warp_tile), [&](int i) {
      if constexpr (is_inclusive<Init>) {
        extend(sum, item(run, i), heads[i]);
      } else if (heads[i]) {
        sum = words_of<Accumulator>::from(init);
      } else {
        sum = words_of<Accumulator>::from(i == 0 ? combine.apply(init, sum.value())
                                                 : combine.apply(sum.value(), item(run, larger(i - 1, 0))));
      }
      results.set(i, as_item<result>(sum.value()));
    });
    if constexpr (Bounds::has_gaps) {
      const item_flags own = flags_below(smaller(warp_tile.items_left(), Items));
      if (__any_sync(all_lanes, (own & ~covered) != 0)) return store_covered(warp_tile, results, own & covered);
    }
    warp_tile.store(results, output);
  }

  // Stores only the covered items. They pass through shared memory, so that the stores are coalesced.
  __device__ void store_covered(const scan_warp_tile<Items>& warp_tile, const thread_items<result, Items>& results,
                                item_flags covered) {
    if (__all_sync(all_lanes, covered == 0)) return;
    auto* staged = reinterpret_cast<stored_t<result>*>(warp_tile.buffer);
    if (warp_tile.items_left() > 0) results.store(staged + warp_tile.own_first());
    __syncwarp();
#pragma unroll 1
    for (int i = warp::lane(); i < 32 * Items; i += 32) {
      if (has(__shfl_sync(all_lanes, covered, i / Items), i % Items)) {
        write_item(output, warp_tile.first + i, from_bits<result>(staged[i]));
      }
    }
    __syncwarp();
  }

  __device__ void extend(words_of<Accumulator>& sum, const Accumulator& next, bool is_start) {
    sum = words_of<Accumulator>::from(is_start ? next : combine.apply(sum.value(), next));
  }

  // The zeros that pad the last thread's items are flagged as heads, so the operator never sees them. Built-in numbers
  // then need no bounds tests.
  __device__ static int items_to_visit(const scan_warp_tile<Items>& warp_tile) {
    return number<value_t<Input>> && number<Accumulator> && number<result> ? Items : warp_tile.items_left();
  }
  __device__ static bool has(item_flags flags, int i) { return (flags >> i & 1) != 0; }
  __device__ static Accumulator item(const run_type& run, int i) { return convert<Accumulator>(run[i]); }
};

}  // namespace lockstep::detail
