// reduce_by_key's job: `unique` on the keys, and a scan of the values that starts afresh with each run.
#pragma once

#include <cstdint>
#include <type_traits>

#include <lockstep/select/job.cuh>

namespace lockstep::detail {

// Of some consecutive items: how many runs start among them, and the values' total since the last start.
template <class Accumulator>
struct run_total {
  std::int64_t starts;
  words_of<Accumulator> open_run;
};

template <class Accumulator, class Operator>
struct combine_runs {
  using total = run_total<Accumulator>;
  Operator op;

  __device__ total operator()(const total& earlier, const total& later) {
    if (later.starts > 0) return {earlier.starts + later.starts, later.open_run};
    return {earlier.starts,
            words_of<Accumulator>::from(convert<Accumulator>(op(earlier.open_run.value(), later.open_run.value())))};
  }
};

template <int Items, class Accumulator, class Keys, class KeysOutput, class Values, class Output, class CountOutput,
          class Operator>
struct by_key_job {
  using carry = run_total<Accumulator>;
  using result = scan_result_t<Output, Accumulator>;
  struct share {
    item_run<value_t<Keys>, Items> keys;
    item_run<value_t<Values>, Items> values;
    chosen_bits starts;
  };
  static constexpr int items = Items;
  static constexpr int staged_bytes = larger(larger(sizeof(value_t<Keys>), sizeof(value_t<Values>)), sizeof(result));

  Keys keys;
  KeysOutput keys_output;
  Values values;
  Output output;
  CountOutput count_output;
  combine_runs<Accumulator, Operator> combine;

  __device__ void prefetch(std::int64_t first, int size) const {
    prefetch_items(keys, first, size);
    prefetch_items(values, first, size);
  }
  __device__ static bool overwrites_input() { return false; }
  __device__ void finish_empty() { write_result(count_output, std::int64_t{0}); }

  __device__ share load(const scan_stretch<Items>& stretch) {
    share loaded{stretch.load(keys), stretch.load(values)};
    loaded.starts = first_of_runs{}(stretch, keys, loaded.keys);
    return loaded;
  }

  __device__ carry total(const share& mine, int size) {
    require_right_guess<Accumulator, Operator, value_t<Values>, value_t<Values>>();
    maybe<Accumulator> open_run;
    for_each_below<Items>(size, [&](int i) { extend(open_run, mine, i); });
    return {count_chosen(mine.starts), open_run.words};
  }

  // The start of a run writes its own key, and the total of the run before it.
  __device__ void store(const scan_stretch<Items>& stretch, const share& mine, const maybe<carry>& before) {
    const chosen_places<Items> places(stretch, mine.starts, before.exists ? before.value().starts : 0);
    places.write_chosen(mine.keys, keys_output);

    const int unwritten = stretch.first == 0 ? 1 : 0;
    maybe<Accumulator> open_run{before.value().open_run, before.exists};
    stretch.template store_some<result>(output, places.first - 1 + unwritten, places.count - unwritten, [&](auto put) {
      int next = larger(places.own - unwritten, 0);
      for_each_below<Items>(stretch.own_size(), [&](int i) {
        if (places.has(i) && open_run.exists) put(next++, as_item<result>(open_run.value()));
        extend(open_run, mine, i);
      });
    });
    if (stretch.owns_last_item()) {
      write_item(output, places.first + places.count - 1, as_item<result>(open_run.value()));
      write_result(count_output, places.first + places.count);
    }
  }

  __device__ void extend(maybe<Accumulator>& open_run, const share& mine, int i) {
    if ((mine.starts >> i & 1) != 0) open_run.exists = false;
    open_run.append(convert<Accumulator>(mine.values[i]), combine.op);
  }
};

}  // namespace lockstep::detail
