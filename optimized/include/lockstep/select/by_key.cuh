// reduce_by_key's job: `unique` on the keys, and a scan of the values that starts afresh with each run.
#pragma once

#include <cstdint>
#include <type_traits>

#include <lockstep/scan/operators.cuh>
#include <lockstep/select/job.cuh>

namespace lockstep::detail {

// Of some consecutive items: how many runs start among them, and the values' total since the last start. An int counts
// the runs of a group of tiles, which spares registers and shortens the look-back.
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
};

// Which of its equal keys stands for a run.
enum class run_key { first, last };

template <int Items, run_key Key, class Accumulator, class Keys, class KeysOutput, class Values, class Output,
          class CountOutput, class Operator, class Equal>
struct by_key_job {
  using carry = run_total<Accumulator, int>;
  using prefix = run_total<Accumulator, std::int64_t>;
  using result = scan_result_t<Output, Accumulator>;
  using value_run = item_run<value_t<Values>, Items>;
  static constexpr int items = Items, values_at = stretch_bytes<Items, value_t<Keys>>,
                       buffer_bytes =
                           larger(values_at + stretch_bytes<Items, value_t<Values>>, stretch_bytes<Items, result>);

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

  __device__ void fetch(const scan_stretch<Items>& stretch, copy_batches& copies) const {
    stretch.fetch(keys, copies);
    stretch.fetch(values, copies, values_at);
  }

  __device__ scan_summary<carry> summarise(const scan_stretch<Items>& stretch) {
    require_right_guess<Accumulator, Operator, value_t<Values>, value_t<Values>>();
    const item_marks starts = find_starts(stretch, keys, stretch.read(keys));
    const value_run own = stretch.read(values, values_at);
    maybe<Accumulator> open_run;
    for_each_below<Items>(stretch.items_left(), [&](int i) { extend(open_run, own, starts, i); });
    return {words_of<carry>::from({count_chosen(starts), open_run.words}), starts};
  }

  // The start of a run writes the total of the run before it, and either its own key or the one before it.
  __device__ void store(const scan_stretch<Items>& stretch, item_marks starts, const maybe<prefix>& before) {
    const chosen_places<Items> places(stretch, starts, before.exists ? before.value().starts : 0);
    const value_run own = stretch.read(values, values_at);
    if constexpr (Key == run_key::first) {
      places.write_chosen(stretch.read(keys), keys_output);
    } else {
      write_last_keys(stretch, places);
    }

    const int unwritten = stretch.first == 0 ? 1 : 0;
    maybe<Accumulator> open_run{before.value().open_run, before.exists};
    stretch.template store_some<result>(output, places.first - 1 + unwritten, places.count - unwritten, [&](auto put) {
      int next = larger(places.own - unwritten, 0);
      for_each_below<Items>(stretch.items_left(), [&](int i) {
        if (places.has(i) && open_run.exists) put(next++, as_item<result>(open_run.value()));
        extend(open_run, own, starts, i);
      });
    });
    if (stretch.owns_last_item()) {
      write_item(output, places.first + places.count - 1, as_item<result>(open_run.value()));
      write_result(count_output, places.first + places.count);
    }
  }

  __device__ void write_last_keys(const scan_stretch<Items>& stretch, const chosen_places<Items>& places) {
    using key = value_t<Keys>;
    const auto own = stretch.read(keys);
    auto before = warp::from_below(words_of<key>::from(own[Items - 1]), 1);
    if (warp::lane() == 0 && stretch.first > 0) before = words_of<key>::from(read_item(keys, stretch.first - 1));
    const int unwritten = stretch.first == 0 ? 1 : 0;
    const std::int64_t place = places.first - 1 + unwritten;
    stretch.template store_some<key>(keys_output, place, places.count - unwritten, [&](auto put) {
      int next = places.own - unwritten;
      for_each_below<Items>(stretch.items_left(), [&](int i) {
        if (places.has(i) && next++ >= 0) put(next - 1, i == 0 ? before.value() : own[larger(i - 1, 0)]);
      });
    });
    if (stretch.owns_last_item()) {
      write_item(keys_output, places.first + places.count - 1, read_item(keys, stretch.all_items - 1));
    }
  }

  __device__ void extend(maybe<Accumulator>& open_run, const value_run& own, item_marks starts, int i) {
    if ((starts >> i & 1) != 0) open_run.exists = false;
    open_run.append(convert<Accumulator>(own[i]), combine.op);
  }
};

}  // namespace lockstep::detail
