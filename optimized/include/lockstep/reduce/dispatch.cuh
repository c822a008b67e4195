// From a public call to a launch: pick the reducer and the policy, check the arguments, get scratch.
#pragma once

#include <cstddef>
#include <type_traits>

#include <lockstep/call/count.cuh>
#include <lockstep/call/scratch.cuh>
#include <lockstep/call/settings.cuh>
#include <lockstep/reduce/exact_sum.cuh>
#include <lockstep/reduce/kernel.cuh>
#include <lockstep/reduce/reducers.cuh>

namespace lockstep::detail {

template <class Reducer>
concept sums_exactly = requires { typename Reducer::addend; };

template <class Input, class Reducer>
constexpr reduce_policy default_reduce_policy() {
  constexpr std::size_t item_bytes = sizeof(value_t<Input>);
  if constexpr (sums_exactly<Reducer>) {
    // A thread's bins for floats take 128 bytes of shared memory, so these blocks are small: 26 KiB.
    if (fits_float<typename Reducer::addend>) {
      return {.threads = 192, .loads = item_bytes <= 16 ? 6 : 1, .blocks_per_multiprocessor = 6};
    }
    return {.loads = item_bytes <= 16 ? 2 : 1, .blocks_per_multiprocessor = 3};
  } else if constexpr (constexpr std::size_t widest = larger(item_bytes, sizeof(typename Reducer::accumulator));
                       widest <= 8) {
    // With the extra warp for the arrival counter, a block has 512 threads: a quarter of a Hopper multiprocessor. A
    // tile of a pointer holds at least 4,096 items.
    return {.threads = 480, .loads = 5};
  } else if constexpr (widest <= 16) {
    return {.threads = 480, .loads = 9};
  } else if constexpr (widest <= 64) {
    return {.threads = 256, .loads = static_cast<int>(128 / widest), .blocks_per_multiprocessor = 3};
  } else {
    // Wide accumulators need every register, and polling for a total of this many words is slower than a second launch.
    return {.threads = 128, .loads = 1, .finish = reduce_finish::two_launches};
  }
}

template <class Index>
status check_index_type([[maybe_unused]] std::int64_t items) {
  if constexpr (integer<Index>) {
    if (items - 1 > saturate(cuda::std::numeric_limits<Index>::max())) {
      return refuse("the index output's type is too narrow for this many items");
    }
  }
  return {};
}

template <reduce_policy Policy>
constexpr void check_reduce_policy() {
  static_assert(Policy.threads >= 32 && Policy.threads <= 1024 && Policy.threads % 32 == 0,
                "lockstep: reduce_policy::threads is a multiple of 32, up to 1024");
  static_assert(Policy.loads >= 1 && Policy.loads <= 32, "lockstep: reduce_policy::loads is from 1 to 32");
  static_assert(Policy.blocks_per_multiprocessor >= 1 && Policy.blocks_per_multiprocessor <= 64,
                "lockstep: reduce_policy::blocks_per_multiprocessor is from 1 to 64");
}

inline status check_reduce_ranges(footprint items, footprint output, footprint index_output) {
  if (items.is_null()) return refuse("the input is a null pointer");
  if (output.is_null() || index_output.is_null()) return refuse("the output is a null pointer");
  if (items.overlaps_any({output, index_output})) return refuse("the output overlaps the input");
  if (output.overlaps(index_output)) return refuse("the value output overlaps the index output");
  return {};
}

// The reducer for arg_min or arg_max, and for min or max if there is no index output.
template <bool Largest, class Item, class Output, class IndexOutput>
auto position_reducer(Output output, [[maybe_unused]] IndexOutput index_output) {
  const Item empty_result = extremum<Item, Largest>::empty_result();
  if constexpr (number<Item> && std::is_same_v<IndexOutput, no_output>) {
    return extremum_reducer<Largest>(output, identity{}, empty_result);
  } else {
    return arg_reducer<Item, extremum<Item, Largest>, store_position<Output, IndexOutput>>{
        {}, {output, index_output}, empty_result};
  }
}

inline namespace LOCKSTEP_DETAIL_BUILD {

template <reduce_policy Policy, class Input, class Count, class Reducer>
status run_reduce(Input input, Count count, const Reducer& reducer, footprint output, footprint index_output,
                  const settings& call, const device_info& device) {
  check_reduce_policy<Policy>();
  const std::conditional_t<sums_exactly<Reducer>, exact_sum_launcher<Policy, Input, Reducer>,
                           reduce_launcher<Policy, Input, Reducer>>
      launcher(larger<std::int64_t>(divide_up(count.capacity, tile_items<Input, Policy>), 1),
               device.multiprocessors * Policy.blocks_per_multiprocessor);
  if (call.query) return answer_query(*call.query, launcher.scratch_bytes());

  const footprint items =
      footprint(input, count.known_items()).empty_if_null(call.allows_null_if_unused && count.is_deferred());
  LOCKSTEP_DETAIL_TRY(check_reduce_ranges(items, output, index_output));
  LOCKSTEP_DETAIL_TRY(count.check_addresses({items}, {output, index_output}));

  scratch_lease scratch(call);
  LOCKSTEP_DETAIL_TRY(
      scratch.acquire(launcher.scratch_bytes(), device, {items, output, index_output}, count.footprints()));
  return launcher.launch(input, count, reducer, scratch.at<void>(), call.stream);
}

template <class Input, class Count, class Reducer, class Options>
status dispatch_reduce(Input input, Count count, const Reducer& reducer, const Options& options, footprint output,
                       footprint index_output = {}) {
  LOCKSTEP_DETAIL_TRY(count.check_size());
  device_info device;
  LOCKSTEP_DETAIL_TRY(describe_current_device(device));
  return with_policy<tuning_of<default_reduce_policy<Input, Reducer>(), Options>>(device, [&](auto chosen) {
    return run_reduce<decltype(chosen)::policy>(input, count, reducer, output, index_output, settings_of(options),
                                                device);
  });
}

// The reducer for op(init, transform(item), ...) in `Accumulator`, at a determinism level.
template <determinism_level Level, class Accumulator, class Addend, class Output, class Combine, class Transform,
          class Init>
auto choose_reducer(Output output, Combine combine, Transform transform, const Init& init) {
  constexpr bool adds = is_plus<Combine, Accumulator>;
  constexpr bool exact = integer<Accumulator> && integer<Addend>;
  if constexpr (exact || Level != determinism_level::gpu_to_gpu) {
    constexpr bool any_order = exact || Level == determinism_level::not_guaranteed;
    const auto make = [&]<class Chosen>(Chosen chosen) {
      return fold_reducer<Accumulator, Chosen, Transform, store_result<Output>, any_order>{
          chosen, transform, {output}, convert<Accumulator>(init)};
    };
    if constexpr (adds) {
      return make(plus{});
    } else {
      return make(combine);
    }
  } else if constexpr (adds && floating<Accumulator> && number<Addend> && number<Init>) {
    // Rounding to the accumulator and then to a narrower output would round twice.
    using stored = value_t<Output>;
    constexpr bool narrows =
        floating<stored> && sizeof(std::conditional_t<floating<stored>, stored, char>) < sizeof(Accumulator);
    return exact_reducer<Addend, std::conditional_t<narrows, stored, Accumulator>, Transform, Output, Init>{
        transform, output, init};
  } else {
    static_assert(floating<Accumulator> && (is_minimum<Combine, Accumulator> || is_maximum<Combine, Accumulator>),
                  "lockstep: determinism::gpu_to_gpu needs integers, or floating-point numbers with plus, "
                  "cuda::minimum or cuda::maximum");
    return extremum_reducer<is_maximum<Combine, Accumulator>>(output, transform, convert<Accumulator>(init));
  }
}

template <class Accumulator, class Addend, class Input, class Output, class N, class Combine, class Transform,
          class Init, class Options>
status fold(Input input, Output output, const N& n, Combine combine, Transform transform, const Init& init,
            const Options& options) {
  const auto reducer =
      choose_reducer<determinism_of<Options>, Accumulator, Addend>(unwrap(output), combine, transform, init);
  return dispatch_reduce(unwrap_input(input), make_count(n), reducer, options, {unwrap(output), 1});
}

template <bool Largest, class Input, class Output, class IndexOutput, class N, class Options>
status find_extremum(Input input, Output output, IndexOutput index_output, const N& n, const Options& options) {
  const auto count = make_count(n);
  LOCKSTEP_DETAIL_TRY(check_index_type<value_t<IndexOutput>>(count.known_items()));
  return dispatch_reduce(input, count, position_reducer<Largest, value_t<Input>>(output, index_output), options,
                         {output, 1}, {index_output, 1});
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
