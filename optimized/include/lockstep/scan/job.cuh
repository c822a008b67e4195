// The job of a plain inclusive or exclusive scan. tile.cuh describes jobs.
#pragma once

#include <cstdint>
#include <type_traits>

#include <lockstep/scan/operators.cuh>
#include <lockstep/scan/warp_tile.cuh>

namespace lockstep::detail {

// The `Init` of an inclusive scan.
struct inclusive {};

// The `Init` of an inclusive scan with an initial value.
template <class Init>
struct inclusive_from {
  Init init;
};

// An initial value that the kernel reads as `*source`. It may lie in the output, so only the scan's first thread reads
// it, and includes it in its aggregate. Every other thread waits for that aggregate before it writes, so the read comes
// first.
template <class Source>
struct init_on_device {
  Source source;
};

template <class Init>
inline constexpr bool is_inclusive = std::is_same_v<Init, inclusive>;
template <class Init>
inline constexpr bool is_inclusive<inclusive_from<Init>> = true;

template <class Init>
inline constexpr bool is_on_device = false;
template <class Source>
inline constexpr bool is_on_device<init_on_device<Source>> = true;
template <class Init>
inline constexpr bool is_on_device<inclusive_from<Init>> = is_on_device<Init>;

// `Init` is one of the three types above, or the accumulator for an exclusive scan from a host value.
template <int Items, class Accumulator, class Input, class Output, class Combine, class Init>
struct scan_job {
  using carry = Accumulator;
  using prefix = carry;
  using run_type = thread_items<value_t<Input>, Items>;
  using result = scan_result_t<Output, Accumulator>;
  static constexpr int items = Items,
                       buffer_bytes = larger(warp_tile_bytes<Items, value_t<Input>>, warp_tile_bytes<Items, result>);

  Input input;
  Output output;
  Combine combine;
  Init init;
  // The first thread keeps an init_on_device here between reduce_items() and store().
  std::conditional_t<is_on_device<Init>, words_of<Accumulator>, bool> init_as_read{};

  __device__ void prefetch(std::int64_t first, int size) const { prefetch_items(input, first, size, 32); }
  // In place, a tile overwrites only its own items. The only input that another tile may overwrite is an
  // init_on_device.
  __device__ static bool overwrites_input() { return is_on_device<Init>; }
  __device__ static void finish_empty() {}

  __device__ void fetch(const scan_warp_tile<Items>& warp_tile, copy_batches& copies) const {
    warp_tile.fetch(input, copies);
  }

  __device__ thread_aggregate<carry> reduce_items(const scan_warp_tile<Items>& warp_tile) {
    require_right_guess<Accumulator, Combine, Accumulator, value_t<Input>>();
    const run_type run = warp_tile.read(input);
    maybe<Accumulator> sum;
    if constexpr (is_on_device<Init>) {
      if (warp_tile.first == 0 && warp::lane() == 0) {
        sum.set(start_from(init));
        init_as_read = sum.words;
      }
    }
    for_each_below<Items>(items_to_combine(warp_tile), [&](int i) { sum.append(item(run, i), combine); });
    return {sum.words};
  }

  __device__ void store(const scan_warp_tile<Items>& warp_tile, item_flags /*flags*/, maybe<Accumulator> sum) {
    const run_type run = warp_tile.read(input);
    thread_items<result, Items> results;
    if constexpr (is_on_device<Init>) {
      if (!sum.exists) sum = {init_as_read, true};
    } else if constexpr (!std::is_same_v<Init, inclusive>) {
      Accumulator start = start_from(init);
      sum.set(sum.exists ? convert<Accumulator>(combine(start, sum.value())) : start);
    }
    if constexpr (is_inclusive<Init>) {
      for_each_below<Items>(items_to_combine(warp_tile), [&](int i) {
        sum.append(item(run, i), combine);
        results.set(i, as_item<result>(sum.value()));
      });
    } else {
      for_each_below<Items>(items_to_combine(warp_tile), [&](int i) {
        if (i > 0) sum.append(item(run, i - 1), combine);
        results.set(i, as_item<result>(sum.value()));
      });
    }
    warp_tile.store(results, output);
  }

  // The last thread's items are padded with zeros. Those are harmless to the built-in addition, so it skips the bounds
  // tests.
  __device__ static int items_to_combine(const scan_warp_tile<Items>& warp_tile) {
    return std::is_same_v<Combine, plus> && number<value_t<Input>> ? Items : warp_tile.items_left();
  }

  __device__ static Accumulator item(const run_type& run, int i) { return convert<Accumulator>(run[i]); }

  __device__ static Accumulator start_from(Accumulator& given) { return given; }

  template <class Source>
  __device__ static Accumulator start_from(init_on_device<Source>& given) {
    return convert<Accumulator, value_t<Source>>(*given.source);
  }

  template <class Given>
  __device__ static Accumulator start_from(inclusive_from<Given>& given) {
    return start_from(given.init);
  }
};

}  // namespace lockstep::detail
