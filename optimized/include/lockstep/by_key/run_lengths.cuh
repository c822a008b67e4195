// The job of run_length_encode: `unique` on the items, fused with the distance from each run head to the next.
#pragma once

#include <cstdint>
#include <type_traits>

#include <lockstep/select/dispatch.cuh>

namespace lockstep::detail {

// The aggregate of consecutive items: the number of runs that they add to the output, and the number of items since the
// last run head. Within a group of tiles both are ints, which saves registers and shortens the look-back.
template <class Count>
struct counted_runs {
  Count runs;
  Count open;  // twice the items since the last head, plus 1 if that head is among these items

  [[nodiscard]] __device__ bool has_start() const { return (open & 1) != 0; }
  [[nodiscard]] __device__ Count open_length() const { return open >> 1; }

  template <class Wider>
    requires(sizeof(Wider) > sizeof(Count))
  __device__ operator counted_runs<Wider>() const {
    return {runs, open};
  }
};

// For a thread's first `size` items.
__device__ inline counted_runs<int> count_runs(int runs, item_flags starts, int size) {
  const int last_start = 63 - __clzll(static_cast<long long>(starts | 1));
  return {runs, 2 * (size - last_start) + (starts != 0 ? 1 : 0)};
}

struct add_runs {
  template <class Count>
  __device__ counted_runs<Count> operator()(const counted_runs<Count>& earlier,
                                            const counted_runs<Count>& later) const {
    return {earlier.runs + later.runs, later.has_start() ? later.open : earlier.open + later.open};
  }

  // For the look-back's skip_groups().
  __device__ static bool has_head(const counted_runs<int>& given) { return given.has_start(); }
  __device__ static counted_runs<int> add_heads(const counted_runs<int>& to, const counted_runs<int>& other) {
    return {to.runs + other.runs, to.open};
  }

  // The look-back's warp reduction: two redux.sync in place of ten shuffles.
  [[nodiscard]] __device__ counted_runs<int> warp_reduce(const counted_runs<int>& own) const {
    const auto first = static_cast<int>(highest_bit(__ballot_sync(all_lanes, own.has_start()) | 1));
    return {static_cast<int>(warp::sum(own.runs)), static_cast<int>(warp::sum(warp::lane() >= first ? own.open : 0))};
  }
};

// The base of run_length_job and of lockstep_cub's NonTrivialRuns. scan/tile.cuh describes jobs.
template <int Items, class Input, class LengthsOutput, class CountOutput, class Equal>
struct run_measuring_job {
  using carry = counted_runs<int>;
  using prefix = counted_runs<std::int64_t>;
  using length = scan_result_t<LengthsOutput, std::int64_t>;
  // An output of up to 32 bits keeps only a length's low bits, so 32-bit arithmetic is enough for it.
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
  __device__ void fetch(const scan_warp_tile<Items>& warp_tile, copy_batches& copies) const {
    warp_tile.fetch(input, copies);
    warp_tile.fetch_previous(input);
  }

  // Calls visit(i, the items before it since the last run head) for each of a thread's items.
  template <class Visit>
  __device__ static void for_each_item(const flag_tests& starts, const prefix& before, Visit visit) {
    auto last_start = static_cast<distance>(-before.open_length());
#pragma unroll
    for (int i = 0; i < Items; ++i) {
      visit(i, static_cast<distance>(i - last_start));
      if (starts[i]) last_start = i;
    }
  }

  // Called by the thread that has the input's last item.
  __device__ std::int64_t length_of_last_run(const scan_warp_tile<Items>& warp_tile, item_flags starts,
                                             const prefix& before) const {
    return combine(before, prefix(count_runs(0, starts, warp_tile.items_left()))).open_length();
  }
};

template <int Items, class Input, class ValuesOutput, class LengthsOutput, class CountOutput, class Equal>
struct run_length_job : run_measuring_job<Items, Input, LengthsOutput, CountOutput, Equal> {
  using base = run_measuring_job<Items, Input, LengthsOutput, CountOutput, Equal>;
  using typename base::carry, typename base::prefix, typename base::length;
  static constexpr int buffer_bytes = larger(warp_tile_bytes<Items, value_t<Input>>, warp_tile_bytes<Items, length>);
  ValuesOutput values_output;

  __device__ thread_aggregate<carry> reduce_items(const scan_warp_tile<Items>& warp_tile) {
    const item_flags starts = this->find_starts(warp_tile, this->input, warp_tile.read(this->input));
    return {words_of<carry>::from(count_runs(count_selected(starts), starts, Items)), starts};
  }

  // Each run head writes its own value, and the length of the previous run.
  __device__ void store(const scan_warp_tile<Items>& warp_tile, item_flags starts, const maybe<prefix>& earlier) {
    const prefix before = earlier.exists ? earlier.value() : prefix{};
    const compaction_offsets<Items> offsets(warp_tile, starts, before.runs);
    if (offsets.count > 0) {
      offsets.write_selected(warp_tile.read(this->input), values_output);
      offsets.template write_for_ended_runs<length>(this->lengths_output, [&](auto& cursor, const flag_tests& heads) {
        base::for_each_item(
            heads, before, [&](int i, auto items) { cursor.put_if(heads[i], [&] { return as_item<length>(items); }); });
      });
    }
    if (warp_tile.owns_last_item()) {
      const std::int64_t runs = offsets.first + offsets.count;
      write_item(this->lengths_output, runs - 1, this->length_of_last_run(warp_tile, starts, before));
      write_result(this->count_output, runs);
    }
  }
};

// For a call with one input and two outputs, of which the second takes lengths.
template <class LengthsOutput, class CountOutput, class Count>
status check_run_outputs(footprint from, footprint to_first, footprint to_lengths, CountOutput count_output,
                         const Count& count, const settings& call) {
  if (!accepts_counts<value_t<LengthsOutput>>(count.capacity, call))
    return refuse("the lengths' type is too narrow for this many items");
  LOCKSTEP_DETAIL_TRY(check_selection(count_output, count, {from}, {to_first, to_lengths}, call));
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
  const auto check = [&] {
    return check_run_outputs<LengthsOutput>(from, to_first, to_lengths, count_output, count, call);
  };
  return with_policy<tuning_of<select_policy{}, Options>>(device, [&](auto chosen) {
    constexpr std::size_t held =
        larger(larger(sizeof(value_t<Input>), sizeof(FirstItem)), sizeof(scan_result_t<LengthsOutput, std::int64_t>));
    using shape = scan_shape<decltype(chosen)::policy, held>;
    const Job<shape::items, Input, FirstOutput, LengthsOutput, CountOutput, Equal> job{
        {input, lengths_output, count_output, {equal}}, first_output};
    return run_scan<shape>(job, count, call, device, check, {from, to_first, to_lengths, {count_output, 1}});
  });
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
