// run_length_encode: `unique` on the items, and the distance from each run's start to the next.
#pragma once

#include <cstdint>
#include <cuda/std/limits>
#include <type_traits>

#include <lockstep/select/dispatch.cuh>

namespace lockstep::detail {

// Of some consecutive items: how many runs they add to the output, and how many of them follow the last start of any
// run. An int serves a group of tiles, which spares registers and shortens the look-back.
template <class Count>
struct counted_runs {
  Count runs;
  Count open;  // twice the items since the last start, plus 1 if that start is among these items

  [[nodiscard]] __device__ bool has_start() const { return (open & 1) != 0; }
  [[nodiscard]] __device__ Count open_length() const { return open >> 1; }

  template <class Wider>
    requires(sizeof(Wider) > sizeof(Count))
  __device__ operator counted_runs<Wider>() const {
    return {runs, open};
  }
};

// For a thread's first `size` items.
__device__ inline counted_runs<int> count_runs(int runs, item_marks starts, int size) {
  const int last_start = 63 - __clzll(static_cast<long long>(starts | 1));
  return {runs, 2 * (size - last_start) + (starts != 0 ? 1 : 0)};
}

struct add_runs {
  template <class Count>
  __device__ counted_runs<Count> operator()(const counted_runs<Count>& earlier,
                                            const counted_runs<Count>& later) const {
    return {earlier.runs + later.runs, later.has_start() ? later.open : earlier.open + later.open};
  }

  // For the look-back: two reductions in place of ten shuffles.
  [[nodiscard]] __device__ counted_runs<int> whole_warp(const counted_runs<int>& own) const {
    const auto first = static_cast<int>(highest_bit(__ballot_sync(all_lanes, own.has_start()) | 1));
    return {static_cast<int>(warp::sum(own.runs)), static_cast<int>(warp::sum(warp::lane() >= first ? own.open : 0))};
  }
};

// What the jobs that measure runs share. scan/tile.cuh says what a job has.
template <int Items, class Input, class LengthsOutput, class CountOutput, class Equal>
struct run_measuring_job {
  using carry = counted_runs<int>;
  using prefix = counted_runs<std::int64_t>;
  using length = scan_result_t<LengthsOutput, std::int64_t>;
  // A narrow integer output is known to hold every length.
  using distance = std::conditional_t<integer<length> && sizeof(length) <= 4, std::uint32_t, std::int64_t>;
  static constexpr int items = Items;

  Input input;
  LengthsOutput lengths_output;
  CountOutput count_output;
  first_of_runs<Equal> find_starts;
  add_runs combine{};

  __device__ void prefetch(std::int64_t first, int size) const { prefetch_items(input, first, size, 32); }
  __device__ static bool overwrites_input() { return false; }
  __device__ void finish_empty() { write_result(count_output, std::int64_t{0}); }
  __device__ void fetch(const scan_stretch<Items>& stretch, copy_batches& copies) const {
    stretch.fetch(input, copies);
  }

  // Calls visit(i, the length of the run that ends before it) for each of a thread's starts.
  template <class Visit>
  __device__ static void for_each_start(item_marks starts, const prefix& before, Visit visit) {
    auto last_start = static_cast<distance>(-before.open_length());
#pragma unroll
    for (int i = 0; i < Items; ++i) {
      if ((starts >> i & 1) != 0) visit(i, static_cast<distance>(i - last_start)), last_start = i;
    }
  }

  // In the thread that owns the last item.
  __device__ std::int64_t length_of_last_run(const scan_stretch<Items>& stretch, item_marks starts,
                                             const prefix& before) const {
    return combine(before, prefix(count_runs(0, starts, stretch.items_left()))).open_length();
  }
};

template <int Items, class Input, class ValuesOutput, class LengthsOutput, class CountOutput, class Equal>
struct run_length_job : run_measuring_job<Items, Input, LengthsOutput, CountOutput, Equal> {
  using base = run_measuring_job<Items, Input, LengthsOutput, CountOutput, Equal>;
  using typename base::carry, typename base::prefix, typename base::length;
  static constexpr int buffer_bytes = larger(stretch_bytes<Items, value_t<Input>>, stretch_bytes<Items, length>);
  ValuesOutput values_output;

  __device__ scan_summary<carry> summarise(const scan_stretch<Items>& stretch) {
    const item_marks starts = this->find_starts(stretch, this->input, stretch.read(this->input));
    return {words_of<carry>::from(count_runs(count_chosen(starts), starts, Items)), starts};
  }

  // The start of a run writes its own value, and the length of the run before it.
  __device__ void store(const scan_stretch<Items>& stretch, item_marks starts, const maybe<prefix>& earlier) {
    const prefix before = earlier.exists ? earlier.value() : prefix{};
    const chosen_places<Items> places(stretch, starts, before.runs);
    if (places.count > 0) {
      places.write_chosen(stretch.read(this->input), values_output);
      const int unwritten = stretch.first == 0 ? 1 : 0;
      stretch.template store_some<length>(this->lengths_output, places.first - 1 + unwritten, places.count - unwritten,
                                          [&](auto put) {
                                            int next = places.own - unwritten;
                                            base::for_each_start(starts, before, [&](int i, auto items) {
                                              if (i > 0 || next >= 0) put(next, as_item<length>(items));
                                              ++next;
                                            });
                                          });
    }
    if (stretch.owns_last_item()) {
      const std::int64_t runs = places.first + places.count;
      write_item(this->lengths_output, runs - 1, this->length_of_last_run(stretch, starts, before));
      write_result(this->count_output, runs);
    }
  }
};

// For a call with one input and two outputs, of which the second takes lengths.
template <class LengthsOutput, class CountOutput, class Count>
status check_run_outputs(footprint from, footprint to_first, footprint to_lengths, CountOutput count_output,
                         const Count& count) {
  if constexpr (integer<value_t<LengthsOutput>>) {
    if (count.capacity > saturate(cuda::std::numeric_limits<value_t<LengthsOutput>>::max())) {
      return refuse("the lengths' type is too narrow for this many items");
    }
  }
  LOCKSTEP_DETAIL_TRY(check_selection(count_output, count, {from}, {to_first, to_lengths}));
  if (to_first.overlaps_any({from, to_lengths}) || to_lengths.overlaps(from)) {
    return refuse("an output of run_length_encode overlaps another range");
  }
  return {};
}

inline namespace LOCKSTEP_DETAIL_BUILD {

// `Job` is run_length_job, or another with the same arguments, whose first output takes `FirstItem`s.
template <template <int, class, class, class, class, class> class Job, class FirstItem, class Input, class FirstOutput,
          class LengthsOutput, class CountOutput, class N, class Equal, class Options>
status measure_runs(Input input, FirstOutput first_output, LengthsOutput lengths_output, CountOutput count_output,
                    const N& n, Equal equal, const Options& options) {
  static_assert(has_capacity<N>, "lockstep: run_length_encode's deferred count needs a capacity");
  const auto count = make_count(n);
  LOCKSTEP_DETAIL_TRY(count.check_size());
  device_info device;
  LOCKSTEP_DETAIL_TRY(describe_current_device(device));

  const settings call = settings_of(options);
  const footprint from(input, count.capacity),
      to_first = known_part(first_output, count).empty_if_null(call.allows_null_if_unused),
      to_lengths = known_part(lengths_output, count).empty_if_null(call.allows_null_if_unused);
  const auto check = [&] { return check_run_outputs<LengthsOutput>(from, to_first, to_lengths, count_output, count); };
  return with_policy<tuning_of<select_policy{}, Options>>(device, [&](auto chosen) {
    constexpr std::size_t held =
        larger(larger(sizeof(value_t<Input>), sizeof(FirstItem)), sizeof(scan_result_t<LengthsOutput, std::int64_t>));
    using shape = scan_shape<decltype(chosen)::policy, held>;
    const Job<shape::items, Input, FirstOutput, LengthsOutput, CountOutput, Equal> job{
        {input, lengths_output, count_output, {equal}}, first_output};
    return run_scan<shape>(
        job, count, call, device, check,
        {from, to_first, to_lengths, {count_output, 1}, count.source_footprint(), count.flag_footprint()});
  });
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
