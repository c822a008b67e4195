// The job of a scan that starts afresh at certain items: a scan by key, or over segments or rows. tile.cuh says what a
// job has. Its `Bounds` say where, and have
//   bytes, which they need in a warp's buffer; prefetch(first, size); and fetch(stretch, copies, their offset there)
//   starts(stretch, offset): the marks of a thread's items that start afresh. Item 0 is one of them
//   has_gaps. If so, covered(stretch, offset) marks the items to write. Each of the others is a start, as is the next
#pragma once

#include <cstdint>
#include <type_traits>

#include <lockstep/scan/job.cuh>

namespace lockstep::detail {

// The marks below `count`, which is at most 64.
__device__ inline item_marks marks_below(int count) { return count <= 0 ? 0 : ~item_marks{0} >> (64 - count); }

enum class run_state : int { no_items, continues, restarts };

// Of some consecutive items: their total since the last start, and whether that start is among them.
template <class Accumulator>
struct restarting_total {
  words_of<Accumulator> open_run;
  run_state state;
};

template <class Accumulator, class Operator>
struct combine_restarting {
  using total = restarting_total<Accumulator>;
  Operator op;

  __device__ Accumulator apply(const Accumulator& earlier, const Accumulator& later) {
    return convert<Accumulator>(op(earlier, later));
  }

  __device__ total operator()(const total& earlier, const total& later) {
    if (later.state == run_state::restarts) return later;
    return {words_of<Accumulator>::from(apply(earlier.open_run.value(), later.open_run.value())), earlier.state};
  }

  // For the look-back. Only the lanes from the last restart on matter, and short runs leave just one.
  __device__ total whole_warp(const total& own) {
    const int valid = __popc(__ballot_sync(all_lanes, own.state != run_state::no_items));
    const unsigned restarts = __ballot_sync(all_lanes, own.state == run_state::restarts);
    const auto first = static_cast<int>(highest_bit(restarts | 1));
    auto accumulate = [&](const Accumulator& earlier, const Accumulator& later) { return apply(earlier, later); };
    return {warp::reduce(warp::from_lane(own.open_run, (first + warp::lane()) % 32), valid - first, accumulate),
            restarts != 0 ? run_state::restarts : run_state::continues};
  }
};

// `Init` is `inclusive`, or the accumulator.
template <int Items, class Accumulator, class Input, class Output, class Operator, class Init, class Bounds>
struct restarting_scan_job {
  using carry = restarting_total<Accumulator>;
  using prefix = carry;
  using run_type = item_run<value_t<Input>, Items>;
  using result = scan_result_t<Output, Accumulator>;
  static constexpr int items = Items, bounds_at = stretch_bytes<Items, value_t<Input>>,
                       buffer_bytes = larger(bounds_at + Bounds::bytes, stretch_bytes<Items, result>);

  Input input;
  Output output;
  Bounds bounds;
  combine_restarting<Accumulator, Operator> combine;
  Init init;

  __device__ void prefetch(std::int64_t first, int size) const {
    prefetch_items(input, first, size, 32);
    bounds.prefetch(first, size);
  }
  __device__ static bool overwrites_input() { return false; }
  __device__ static void finish_empty() {}

  __device__ void fetch(const scan_stretch<Items>& stretch, copy_batches& copies) const {
    stretch.fetch(input, copies);
    bounds.fetch(stretch, copies, bounds_at);
  }

  __device__ scan_summary<carry> summarise(const scan_stretch<Items>& stretch) {
    require_right_guess<Accumulator, Operator, Accumulator, value_t<Input>>();
    item_marks starts = bounds.starts(stretch, bounds_at);
    if (stretch.items_left() < Items) starts |= ~marks_below(stretch.items_left());
    starts &= marks_below(Items);
    const run_type run = stretch.read(input);
    words_of<Accumulator> sum{};
    for_each_below<Items>(items_to_visit(stretch), [&](int i) { extend(sum, item(run, i), i == 0 || has(starts, i)); });
    return {words_of<carry>::from({sum, starts != 0 ? run_state::restarts : run_state::continues}), starts};
  }

  __device__ void store(const scan_stretch<Items>& stretch, item_marks starts, const maybe<prefix>& before) {
    item_marks covered = 0;
    if constexpr (Bounds::has_gaps) covered = bounds.covered(stretch, bounds_at);
    const run_type run = stretch.read(input);
    item_run<result, Items> results;
    words_of<Accumulator> sum = before.value().open_run;
    for_each_below<Items>(items_to_visit(stretch), [&](int i) {
      if constexpr (is_inclusive<Init>) {
        extend(sum, item(run, i), has(starts, i));
      } else if (has(starts, i)) {
        sum = words_of<Accumulator>::from(init);
      } else {
        sum = words_of<Accumulator>::from(i == 0 ? combine.apply(init, sum.value())
                                                 : combine.apply(sum.value(), item(run, larger(i - 1, 0))));
      }
      results.set(i, as_item<result>(sum.value()));
    });
    if constexpr (Bounds::has_gaps) {
      const item_marks own = marks_below(smaller(stretch.items_left(), Items));
      if (__any_sync(all_lanes, (own & ~covered) != 0)) return store_covered(stretch, results, own & covered);
    }
    stretch.store(results, output);
  }

  // Through the buffer, so that neighbouring lanes write neighbouring items.
  __device__ void store_covered(const scan_stretch<Items>& stretch, const item_run<result, Items>& results,
                                item_marks covered) {
    if (__all_sync(all_lanes, covered == 0)) return;
    auto* staged = reinterpret_cast<stored_t<result>*>(stretch.buffer);
    if (stretch.items_left() > 0) results.store(staged + stretch.own_first());
    __syncwarp();
#pragma unroll 1
    for (int i = warp::lane(); i < 32 * Items; i += 32) {
      if (has(__shfl_sync(all_lanes, covered, i / Items), i % Items)) {
        write_item(output, stretch.first + i, from_bits<result>(staged[i]));
      }
    }
    __syncwarp();
  }

  __device__ void extend(words_of<Accumulator>& sum, const Accumulator& next, bool is_start) {
    sum = words_of<Accumulator>::from(is_start ? next : combine.apply(sum.value(), next));
  }

  // The zeros that fill up the last run are starts, so the operator never sees them. Numbers then need no tests.
  __device__ static int items_to_visit(const scan_stretch<Items>& stretch) {
    return number<value_t<Input>> && number<Accumulator> && number<result> ? Items : stretch.items_left();
  }
  __device__ static bool has(item_marks marks, int i) { return (marks >> i & 1) != 0; }
  __device__ static Accumulator item(const run_type& run, int i) { return convert<Accumulator>(run[i]); }
};

}  // namespace lockstep::detail
