// From top_k and bottom_k to their launches: read the options, and check the arguments.
#pragma once

#include <cstdint>
#include <cuda/std/limits>
#include <type_traits>
#include <utility>

#include <lockstep/sort/dispatch.cuh>
#include <lockstep/top_k/launch.cuh>
#include <lockstep/top_k/outputs.cuh>

namespace lockstep::detail {

struct unsorted_option {
  using option_kind = unsorted_option;
};

inline namespace LOCKSTEP_DETAIL_BUILD {

// Sets the overflow flag in a call that launches no other kernel.
template <class Count>
__global__ void report_overflow_kernel(Count count) {
  count.read();
}

template <class Digits, class Key, class Input, class KeysOutput, class IndicesOutput, class Extent>
status check_and_select(const Digits& digits, const sort_operand<Key, Input>& keys,
                        const top_k_outputs<Key, KeysOutput, IndicesOutput>& outputs, const Extent& extent,
                        const settings& call) {
  LOCKSTEP_DETAIL_TRY(extent.check_size());
  const auto view = view_of(extent);
  if (outputs.k < 0) return refuse("k is negative");
  const std::int64_t output_items = saturate(__int128_t{view.count.capacity} * outputs.k);
  if (larger(output_items, view.capacity) >= std::int64_t{1} << 47)
    return refuse("n, the capacity or k is too large: the input and the outputs must have fewer than 2^47 items");
  using index = value_t<IndicesOutput>;
  static_assert(!std::is_pointer_v<IndicesOutput> || count_integer<index>, "lockstep: a top-k's indices are integers");
  if constexpr (count_integer<index>) {
    const bool is_wanted = !footprint(outputs.indices, 1).is_null();
    if (is_wanted && longest_in(view) - 1 > saturate(cuda::std::numeric_limits<index>::max()))
      return refuse("the indices' type is too narrow for this many items");
  }

  device_info device;
  LOCKSTEP_DETAIL_TRY(describe_current_device(device));
  dispatch_pass query{{nullptr}, device};
  LOCKSTEP_DETAIL_TRY(run_top_k(digits, column_of(keys), outputs, view, query));
  if (call.query) return answer_query(*call.query, query.scratch.used);

  const footprint input(keys.input, extent.known_items());
  const footprint best = footprint(outputs.keys, output_items).empty_if_null(true);
  const footprint indices = footprint(outputs.indices, output_items).empty_if_null(true);
  if (input.is_null()) return refuse("the keys are a null pointer");
  if (input.overlaps_any({best, indices})) return refuse("an output overlaps the keys");
  if (best.overlaps(indices)) return refuse("the outputs overlap each other");
  LOCKSTEP_DETAIL_TRY(extent.check_addresses({input}, {best, indices}));

  const auto& number = number_in(extent);
  scratch_lease scratch(call);
  LOCKSTEP_DETAIL_TRY(scratch.acquire(query.scratch.used, device, {input, best, indices}, extent.footprints()));
  if (output_items == 0 && number.flag_bytes > 0)
    return simt::launch(report_overflow_kernel<std::decay_t<decltype(number)>>, {.stream = call.stream}, number);
  dispatch_pass pass{{scratch.at<unsigned char>()}, device, call.stream, true};
  return run_top_k(digits, column_of(keys), outputs, view, pass);
}

template <bool Descends, class Input, class KeysOutput, class IndicesOutput, class N, class K, class... Given>
status dispatch_top_k(Input input, KeysOutput keys_output, IndicesOutput indices_output, const N& n, K k,
                      Given&&... given) {
  static_assert(has_capacity<N>, "lockstep: a top-k's deferred count needs a capacity: deferred{source, capacity}");
  static_assert(count_integer<K>, "lockstep: k is an integer");
  using key = value_t<Input>;
  const auto options = accept_options<unsorted_option, nans_kind, decompose_kind>(std::forward<Given>(given)...);
  const top_k_outputs<key, decltype(unwrap(keys_output)), decltype(unwrap(indices_output))> outputs{
      unwrap(keys_output), unwrap(indices_output), saturate(k)};
  return check_and_select(digits_for<key>(options, Descends), unwanted_operand_of(input), outputs, make_extent(n),
                          settings_of(options));
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
