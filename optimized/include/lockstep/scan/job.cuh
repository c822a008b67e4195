// What a scan does with a thread's items. kernel.cuh says what a job has.
#pragma once

#include <cstdint>
#include <type_traits>

#include <lockstep/common/operators.cuh>
#include <lockstep/scan/stretch.cuh>

namespace lockstep::detail {

// In place of an exclusive scan's init.
struct inclusive {};

// `Init` is `inclusive`, or the accumulator.
template <int Items, class Accumulator, class Input, class Output, class Combine, class Init>
struct scan_job {
  using carry = Accumulator;
  using share = item_run<value_t<Input>, Items>;
  using result = scan_result_t<Output, Accumulator>;
  static constexpr int items = Items, staged_bytes = larger(sizeof(value_t<Input>), sizeof(result));

  Input input;
  Output output;
  Combine combine;
  Init init;

  __device__ void prefetch(std::int64_t first, int size) const { prefetch_items(input, first, size); }
  // Only its own tile's.
  __device__ static bool overwrites_input() { return false; }
  __device__ static void finish_empty() {}

  __device__ share load(const scan_stretch<Items>& stretch) const { return stretch.load(input); }

  __device__ Accumulator total(const share& run, int size) {
    require_right_guess<Accumulator, Combine, Accumulator, value_t<Input>>();
    maybe<Accumulator> sum;
    for_each_below<Items>(size, [&](int i) { sum.append(item(run, i), combine); });
    return sum.value();
  }

  __device__ void store(const scan_stretch<Items>& stretch, const share& run, maybe<Accumulator> sum) {
    item_run<result, Items> results;
    if constexpr (std::is_same_v<Init, inclusive>) {
      for_each_below<Items>(stretch.own_size(), [&](int i) {
        sum.append(item(run, i), combine);
        results.set(i, as_item<result>(sum.value()));
      });
    } else {
      sum.set(sum.exists ? convert<Accumulator>(combine(init, sum.value())) : init);
      for_each_below<Items>(stretch.own_size(), [&](int i) {
        if (i > 0) sum.append(item(run, i - 1), combine);
        results.set(i, as_item<result>(sum.value()));
      });
    }
    stretch.store(results, output);
  }

  __device__ static Accumulator item(const share& run, int i) { return convert<Accumulator>(run[i]); }
};

}  // namespace lockstep::detail
