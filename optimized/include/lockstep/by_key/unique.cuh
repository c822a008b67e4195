// The job of unique_by_key: `unique` on the keys, which moves each selected key's value too.
#pragma once

#include <cstdint>

#include <lockstep/select/dispatch.cuh>

namespace lockstep::detail {

template <int Items, class KeysJob, class Values, class ValuesOutput>
struct unique_by_key_job : KeysJob {
  static constexpr int values_at = KeysJob::buffer_bytes,
                       buffer_bytes = values_at + warp_tile_bytes<Items, value_t<Values>>;
  Values values;
  ValuesOutput values_output;

  __device__ void prefetch(std::int64_t first, int size) const {
    KeysJob::prefetch(first, size);
    prefetch_items(values, first, size, 32);
  }

  __device__ void fetch(const scan_warp_tile<Items>& warp_tile, copy_batches& copies) const {
    KeysJob::fetch(warp_tile, copies);
    warp_tile.fetch(values, copies, values_at);
  }

  __device__ void store(const scan_warp_tile<Items>& warp_tile, item_flags selected,
                        const maybe<std::int64_t>& before) {
    KeysJob::store(warp_tile, selected, before);
    const compaction_offsets<Items> offsets(warp_tile, selected, before.exists ? before.value() : 0);
    if (offsets.count > 0) offsets.write_selected(warp_tile.read(values, values_at), values_output);
  }
};

inline namespace LOCKSTEP_DETAIL_BUILD {

template <class Keys, class KeysOutput, class Values, class ValuesOutput, class CountOutput, class N, class Equal,
          class Options>
status unique_pairs(Keys keys, KeysOutput keys_output, Values values, ValuesOutput values_output,
                    CountOutput count_output, const N& n, Equal equal, const Options& options) {
  static_assert(has_capacity<N>, "lockstep: a selection's deferred count needs a capacity");
  const auto count = make_count(n);
  LOCKSTEP_DETAIL_TRY(count.check_size());
  device_info device;
  LOCKSTEP_DETAIL_TRY(describe_current_device(device));

  const settings call = settings_of(options);
  const footprint from_keys(keys, count.capacity), to_keys = known_part(keys_output, count);
  const footprint from_values(values, count.capacity), to_values = known_part(values_output, count);
  const bool keys_stay = footprint(keys_output, count.capacity) == from_keys;
  const bool values_stay = footprint(values_output, count.capacity) == from_values;
  const auto check = [&]() -> status {
    LOCKSTEP_DETAIL_TRY(check_selection(count_output, count, {from_keys, from_values}, {to_keys, to_values}, call));
    if ((!keys_stay && to_keys.overlaps(from_keys)) || (!values_stay && to_values.overlaps(from_values))) {
      return refuse("an output partly overlaps its input");
    }
    if (to_keys.overlaps_any({from_values, to_values}) || to_values.overlaps(from_keys)) {
      return refuse("an output of unique_by_key overlaps the other input or output");
    }
    return {};
  };
  // The host cannot tell whether iterators alias, so it assumes that they may.
  constexpr bool all_are_pointers = std::is_pointer_v<Keys> && std::is_pointer_v<KeysOutput> &&
                                    std::is_pointer_v<Values> && std::is_pointer_v<ValuesOutput>;
  return with_policy<tuning_of<select_policy{}, Options>>(device, [&](auto chosen) {
    using shape = scan_shape<decltype(chosen)::policy, sizeof(value_t<Keys>) + sizeof(value_t<Values>)>;
    using keys_job = select_job<shape::items, false, Keys, KeysOutput, CountOutput, first_of_runs<Equal>>;
    const unique_by_key_job<shape::items, keys_job, Values, ValuesOutput> job{
        {keys, keys_output, count_output, {equal}, keys_stay || values_stay || !all_are_pointers},
        values,
        values_output};
    return run_scan<shape>(job, count, call, device, check,
                           {from_keys, to_keys, from_values, to_values, {count_output, 1}});
  });
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
