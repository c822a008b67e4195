// From a public selection to its job: pick the policy, and check the arguments.
#pragma once

#include <initializer_list>
#include <type_traits>

#include <lockstep/scan/launch.cuh>
#include <lockstep/scan/policy.cuh>
#include <lockstep/select/by_key.cuh>
#include <lockstep/select/job.cuh>

namespace lockstep::detail {

// An output need only hold the selected items. The host cannot know how many there are, so only its first item is
// checked.
template <class Output, class Count>
footprint known_part(const Output& output, const Count& count) {
  return {output, smaller<std::int64_t>(count.capacity, 1)};
}

// The count's output may be the deferred count itself, and must overlap nothing else.
template <class CountOutput, class Count>
status check_selection(CountOutput count_output, const Count& count, std::initializer_list<footprint> inputs,
                       std::initializer_list<footprint> outputs, const settings& call) {
  if (!accepts_counts<value_t<CountOutput>>(count.capacity, call))
    return refuse("the count output's type is too narrow for this many items");
  const footprint written(count_output, 1), source = count.source_footprint();
  LOCKSTEP_DETAIL_TRY(check_not_null(inputs, outputs));
  if (written.is_null()) return refuse("the count output is a null pointer");
  if (written.overlaps_any(inputs) || written.overlaps_any(outputs) || written.overlaps(count.flag_footprint())) {
    return refuse("the count output overlaps another argument");
  }
  if (written.overlaps(source) && written.begin != source.begin) {
    return refuse("the count output partly overlaps the deferred count");
  }
  return count.check_addresses(inputs, outputs);
}

inline namespace LOCKSTEP_DETAIL_BUILD {

template <bool Partitions, class Input, class Output, class CountOutput, class N, class Selector, class Options>
status select(Input input, Output output, CountOutput count_output, const N& n, Selector selector,
              const Options& options) {
  static_assert(has_capacity<N>, "lockstep: a selection's deferred count needs a capacity");
  const auto count = make_count(n);
  LOCKSTEP_DETAIL_TRY(count.check_size());
  device_info device;
  LOCKSTEP_DETAIL_TRY(describe_current_device(device));

  const footprint from(input, count.capacity), at_most(output, count.capacity);
  const settings call = settings_of(options);
  // `unique` always keeps the first item.
  const bool may_be_null = call.allows_null_if_unused && !reads_previous_item<Selector>;
  const footprint to = Partitions ? at_most : known_part(output, count).empty_if_null(may_be_null);
  footprint flags;
  bool all_are_pointers = std::is_pointer_v<Input> && std::is_pointer_v<Output>;
  if constexpr (requires { selector.flags; }) {
    flags = {selector.flags, count.capacity};
    all_are_pointers = all_are_pointers && std::is_pointer_v<decltype(selector.flags)>;
  }
  const auto check = [&]() -> status {
    LOCKSTEP_DETAIL_TRY(check_selection(count_output, count, {from, flags}, {to}, call));
    if (Partitions && to.overlaps_any({from, flags})) return refuse("a partition's output overlaps an input");
    if ((to.overlaps(from) && at_most != from) || (to.overlaps(flags) && at_most != flags))
      return refuse("the output partly overlaps an input");
    return {};
  };
  // The host cannot tell whether iterators alias, so it assumes that they may.
  const bool may_be_in_place = at_most.overlaps_any({from, flags}) || !all_are_pointers;
  return with_policy<tuning_of<select_policy{}, Options>>(device, [&](auto chosen) {
    using shape = scan_shape<decltype(chosen)::policy, sizeof(value_t<Input>) + flag_bytes_of<Selector>>;
    const select_job<shape::items, Partitions, Input, Output, CountOutput, Selector> job{input, output, count_output,
                                                                                         selector, may_be_in_place};
    return run_scan<shape>(job, count, call, device, check, {from, flags, to, {count_output, 1}});
  });
}

template <run_key Key, class Accumulator, class Keys, class KeysOutput, class Values, class Output, class CountOutput,
          class N, class Operator, class Equal, class Options>
status reduce_runs(Keys keys, KeysOutput keys_output, Values values, Output output, CountOutput count_output,
                   const N& n, Operator op, Equal equal, const Options& options) {
  static_assert(has_capacity<N>, "lockstep: reduce_by_key's deferred count needs a capacity");
  auto combine = scan_operator<determinism_of<Options>, Accumulator>(op);
  const auto count = make_count(n);
  LOCKSTEP_DETAIL_TRY(count.check_size());
  device_info device;
  LOCKSTEP_DETAIL_TRY(describe_current_device(device));

  const settings call = settings_of(options);
  const footprint from_keys(keys, count.capacity), to_keys = known_part(keys_output, count);
  const footprint from_values(values, count.capacity), to_values = known_part(output, count);
  const auto check = [&]() -> status {
    LOCKSTEP_DETAIL_TRY(check_selection(count_output, count, {from_keys, from_values}, {to_keys, to_values}, call));
    if (to_keys.overlaps_any({from_keys, from_values, to_values}) || to_values.overlaps_any({from_keys, from_values})) {
      return refuse("an output of reduce_by_key overlaps another range");
    }
    return {};
  };
  return with_policy<tuning_of<select_policy{}, Options>>(device, [&](auto chosen) {
    constexpr std::size_t held = sizeof(value_t<Keys>) + larger(sizeof(value_t<Values>), sizeof(Accumulator));
    using shape = scan_shape<decltype(chosen)::policy, larger(held, sizeof(scan_result_t<Output, Accumulator>))>;
    const by_key_job<shape::items, Key, Accumulator, Keys, KeysOutput, Values, Output, CountOutput, decltype(combine),
                     Equal>
        job{keys, keys_output, values, output, count_output, {combine}, {equal}};
    return run_scan<shape>(job, count, call, device, check,
                           {from_keys, to_keys, from_values, to_values, {count_output, 1}});
  });
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
