// The job of reduce_by_key: `unique` on the keys, fused with a segmented scan of the values.
#pragma once

#include <cstdint>
#include <type_traits>

#include <lockstep/scan/operators.cuh>
#include <lockstep/select/job.cuh>

namespace lockstep::detail {

// The aggregate of consecutive items: the number of run heads among them, and the values' total since the last head.
// Within a group of tiles the count is an int, which saves registers and shortens the look-back.
template <class Accumulator, class Count>
struct run_total {
  Count starts;
  words_of<Accumulator> open_run;

  template <class Wider>
    requires(sizeof(Wider) > sizeof(Count))
  __device__ operator run_total<Accumulator, Wider>() const {
    return {starts, open_run};
  }
};

template <class Accumulator, class Operator>
struct combine_runs {
  Operator op;

  template <class Total>
  __device__ Total operator()(const Total& earlier, const Total& later) {
    if (later.starts > 0) return {earlier.starts + later.starts, later.open_run};
    return {earlier.starts,
            words_of<Accumulator>::from(convert<Accumulator>(op(earlier.open_run.value(), later.open_run.value())))};
  }

  // For the look-back's skip_groups().
  using carry = run_total<Accumulator, int>;
  __device__ static bool has_head(const carry& given) { return given.starts > 0; }
  __device__ static carry add_heads(const carry& to, const carry& other) {
    return {to.starts + other.starts, to.open_run};
  }

  // The look-back's warp reduction. Only the values from the last head on contribute.
  __device__ carry warp_reduce(const carry& own, int valid) {
    const unsigned heads = __ballot_sync(all_lanes, has_head(own));
    auto accumulate = [&](const Accumulator& earlier, const Accumulator& later) {
      return convert<Accumulator>(op(earlier, later));
    };
    return {static_cast<int>(warp::sum(own.starts)), warp::reduce_last_run(own.open_run, heads, valid, accumulate)};
  }
};

// Which of a run's equal keys is written to the output.
enum class run_key { first, last };

template <int Items, run_key Key, class Accumulator, class Keys, class KeysOutput, class Values, class Output,
          class CountOutput, class Operator, class Equal>
struct by_key_job {
  using carry = run_total<Accumulator, int>;
  using prefix = run_total<Accumulator, std::int64_t>;
  using result = scan_result_t<Output, Accumulator>;
  using value_run = thread_items<value_t<Values>, Items>;
  static constexpr int items = Items, values_at = warp_tile_bytes<Items, value_t<Keys>>,
                       buffer_bytes =
                           larger(values_at + warp_tile_bytes<Items, value_t<Values>>, warp_tile_bytes<Items, result>);

  Keys keys;
  KeysOutput keys_output;
  Values values;
  Output output;
  CountOutput count_output;
  combine_runs<Accumulator, Operator> combine;
  first_of_runs<Equal> find_starts;

  __device__ void prefetch(std::int64_t first, int size) const {
    prefetch_items(keys, first, size, 32);
    prefetch_items(values, first, size, 32);
  }
  __device__ static bool overwrites_input() { return false; }
  __device__ void finish_empty() { write_result(count_output, std::int64_t{0}); }

  __device__ void fetch(const scan_warp_tile<Items>& warp_tile, copy_batches& copies) const {
    warp_tile.fetch(keys, copies);
    warp_tile.fetch_previous(keys);
    warp_tile.fetch(values, copies, values_at);
  }

  __device__ thread_aggregate<carry> reduce_items(const scan_warp_tile<Items>& warp_tile) {
    require_right_guess<Accumulator, Operator, value_t<Values>, value_t<Values>>();
    const item_flags starts = find_starts(warp_tile, keys, warp_tile.read(keys));
    const value_run own = warp_tile.read(values, values_at);
    maybe<Accumulator> open_run;
    const flag_tests heads(starts);
    for_each_below<Items>(warp_tile.items_left(), [&](int i) { extend(open_run, own[i], heads[i]); });
    return {words_of<carry>::from({count_selected(starts), open_run.words}), starts};
  }

  // Each run head writes the previous run's total, and either its own key or the previous run's last key.
  __device__ void store(const scan_warp_tile<Items>& warp_tile, item_flags starts, const maybe<prefix>& before) {
    const compaction_offsets<Items> offsets(warp_tile, starts, before.exists ? before.value().starts : 0);
    const value_run own = warp_tile.read(values, values_at);
    if constexpr (Key == run_key::first) {
      offsets.write_selected(warp_tile.read(keys), keys_output);
    } else {
      write_last_keys(warp_tile, offsets);
    }

    maybe<Accumulator> open_run{before.value().open_run, true};
    offsets.template write_for_ended_runs<result>(output, [&](auto& cursor, const flag_tests& heads) {
      for_each_below<Items>(warp_tile.items_left(), [&](int i) {
        cursor.put_if(heads[i], [&] { return as_item<result>(open_run.value()); });
        extend(open_run, own[i], i == 0 ? starts % 2 == 1 : heads[i]);
      });
    });
    if (warp_tile.owns_last_item()) {
      write_item(output, offsets.first + offsets.count - 1, as_item<result>(open_run.value()));
      write_result(count_output, offsets.first + offsets.count);
    }
  }

  __device__ void write_last_keys(const scan_warp_tile<Items>& warp_tile, const compaction_offsets<Items>& offsets) {
    using key = value_t<Keys>;
    const auto own = warp_tile.read(keys);
    auto before = warp::shuffle_up(words_of<key>::from(own[Items - 1]), 1);
    if (warp::lane() == 0 && warp_tile.first > 0) before = words_of<key>::from(read_item(keys, warp_tile.first - 1));
    offsets.template write_for_ended_runs<key>(keys_output, [&](auto& cursor, const flag_tests& heads) {
#pragma unroll
      for (int i = 0; i < Items; ++i)
        cursor.put_if(heads[i], [&] { return i == 0 ? before.value() : own[larger(i - 1, 0)]; });
    });
    if (warp_tile.owns_last_item()) {
      write_item(keys_output, offsets.first + offsets.count - 1, read_item(keys, warp_tile.all_items - 1));
    }
  }

  __device__ void extend(maybe<Accumulator>& open_run, const value_t<Values>& value, bool is_head) {
    if (is_head) open_run.exists = false;
    open_run.append(convert<Accumulator>(value), combine.op);
  }
};

}  // namespace lockstep::detail
