// The dispatch that every form of sort shares: read the options, check the ranges, assign the buffers and launch.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cuda/std/limits>
#include <type_traits>
#include <utility>

#include <lockstep/call/count.cuh>
#include <lockstep/call/scratch.cuh>
#include <lockstep/call/settings.cuh>
#include <lockstep/segmented_sort/extent.cuh>
#include <lockstep/segmented_sort/paths.cuh>
#include <lockstep/sort/operands.cuh>
#include <lockstep/sort/options.cuh>
#include <lockstep/sort/paths.cuh>

namespace lockstep::detail {

template <class... Given>
auto accept_sort_options(Given&&... given) {
  return accept_options<sort_policy, descending_option, nans_kind, bits, decompose_kind>(std::forward<Given>(given)...);
}

template <class Key, class Options>
auto digits_for(const Options& options, bool descends = has_option<descending_option, Options>) {
  constexpr bool nans_are_equal = has_option<nans_kind, Options>;
  const key_order order{descends, find_option<nans_kind>(nans_last, options).go_first};
  if constexpr (has_option<decompose_kind, Options>) {
    const auto found = find_option<decompose_kind>(0, options);
    return field_digits<Key, decltype(found.decomposer), nans_are_equal>{found.decomposer, order};
  } else {
    static_assert(number<Key>, "lockstep: a key is an integer or a float, or is described by lockstep::decompose");
    return number_digits<decltype(map_for<Key, nans_are_equal>(order))>{map_for<Key, nans_are_equal>(order)};
  }
}

inline namespace LOCKSTEP_DETAIL_BUILD {

// `count` is an item_count, or a view of segments.
template <sort_policy Policy, bool HasBits, class Job, class Keys, class Values, class Count>
status run_sort(Job job, const Keys& keys, const Values& values, const Count& count, const settings& call,
                const device_info& device) {
  check_sort_policy<Policy>();
  job.io.has_double_buffers = Keys::is_double_buffer;
  using paths_type =
      std::conditional_t<segment_view<Count>, segmented_sort_paths<Policy, Job, Keys::is_double_buffer, Count>,
                         sort_paths<Policy, Job, Keys::is_double_buffer, HasBits, Count>>;
  paths_type paths(job, count, device);
  LOCKSTEP_DETAIL_TRY(paths.plan());
  const std::size_t needed = paths.scratch_bytes();
  if (call.query) return answer_query(*call.query, needed);

  operand_ranges key_ranges(keys, count.known_items());
  const operand_ranges value_ranges(values, count.known_items());
  if (!job.io.keys_are_wanted) key_ranges.output = {};
  LOCKSTEP_DETAIL_TRY(key_ranges.check(value_ranges));
  LOCKSTEP_DETAIL_TRY(value_ranges.check(key_ranges));
  LOCKSTEP_DETAIL_TRY(count.check_addresses(
      {key_ranges.input, value_ranges.input},
      {key_ranges.output, value_ranges.output, key_ranges.written_input(), value_ranges.written_input()}));
  const bool flips_selector = paths.flips_selector();
  if constexpr (Keys::is_double_buffer) {
    assign_double_buffer(job.keys, keys, flips_selector);
    assign_double_buffer(job.values, values, flips_selector);
    job.io.input_is_alternate = flips_selector;
    job.io.input_is_result = !flips_selector;
  } else {
    job.io.input_is_result = key_ranges.is_in_place() || value_ranges.is_in_place();
  }

  const auto& number = number_in(count);
  scratch_lease scratch(call);
  LOCKSTEP_DETAIL_TRY(scratch.acquire(needed, device,
                                      {key_ranges.input, key_ranges.output, value_ranges.input, value_ranges.output},
                                      count.footprints()));
  if (number.capacity > 0 || number.is_deferred())
    LOCKSTEP_DETAIL_TRY(paths.launch(job, scratch.at<unsigned char>(), call.stream));
  if (Keys::is_double_buffer && flips_selector) {
    keys.buffers->selector = keys.buffers->selector == 0 ? 1 : 0;
    if constexpr (Job::has_values) values.buffers->selector = values.buffers->selector == 0 ? 1 : 0;
  }
  return {};
}

// The options are resolved by now, so calls that only spell them differently share this instantiation.
template <class Tuning, bool KeysOnly, bool HasBits, class Digits, class Keys, class Values, class Count>
status check_and_sort(const Digits& digits, bits range, const Keys& keys, const Values& values, const Count& count,
                      const settings& call) {
  using job_type = sort_job<Digits, decltype(column_of(keys)), decltype(column_of(values)), KeysOnly>;
  LOCKSTEP_DETAIL_TRY(count.check_size());
  constexpr std::int64_t max_bytes = std::int64_t{1} << look_back_ring::count_bits;
  if (count.capacity >= max_bytes / std::int64_t{job_type::key_bytes + job_type::value_bytes}) {
    return refuse("n or the capacity is too large: a sort takes less than 2^47 bytes");
  }
  if (range.begin < 0 || range.end < range.begin || range.end > Digits::width) {
    return refuse("the bit range is reversed, or lies outside the key");
  }

  const sort_io io{.keys_are_wanted = keys.is_wanted};
  if constexpr (requires { requires std::is_same_v<decltype(values.input), index_input>; }) {
    static_assert(count_integer<typename Values::item>, "lockstep: argsort's indices are integers");
    if (longest_in(count) - 1 > saturate(cuda::std::numeric_limits<typename Values::item>::max())) {
      return refuse("the indices' type is too narrow for this many items");
    }
  }

  device_info device;
  LOCKSTEP_DETAIL_TRY(describe_current_device(device));
  const job_type job{
      digits, {static_cast<int>(range.begin), static_cast<int>(range.end)}, column_of(keys), column_of(values), io};
  return with_policy<Tuning>(device, [&](auto chosen) {
    return run_sort<decltype(chosen)::policy, HasBits>(job, keys, values, count, call, device);
  });
}

template <class Keys, class Values, class N, class Options>
status dispatch_sort(const Keys& keys, const Values& values, const N& n, const Options& options) {
  static_assert(has_capacity<N>, "lockstep: a sort's deferred count needs a capacity: deferred{source, capacity}");
  static_assert(!has_option<nans_kind, Options> || !has_option<bits, Options>,
                "lockstep: nans_last cannot be combined with bits, and nor can nans_first");
  using key = typename Keys::item;
  using tuning = tuning_of<sort_policy{}, Options>;
  const auto digits = digits_for<key>(options);
  const bits range = find_option<bits>(bits{0, digits.width}, options);

  constexpr bool has_bits = has_option<bits, Options>;
  constexpr bool is_keys_only = !segmented<N> && integer<key> && sizeof(key) <= sizeof(tile_entry) &&
                                std::is_same_v<Values, no_operand> && !has_option<decompose_kind, Options>;
  if constexpr (is_keys_only && has_bits) {
    // With a partial bit range, keys that compare equal can differ, so the sort must track their order.
    if (range.begin != 0 || range.end != digits.width) {
      return check_and_sort<tuning, false, true>(digits, range, keys, values, make_extent(n), settings_of(options));
    }
  }
  return check_and_sort<tuning, is_keys_only, has_bits>(digits, range, keys, values, make_extent(n),
                                                        settings_of(options));
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
