// From a public scan to its job: pick the policy, and check the arguments.
#pragma once

#include <lockstep/scan/job.cuh>
#include <lockstep/scan/launch.cuh>
#include <lockstep/scan/policy.cuh>

namespace lockstep::detail {

template <class Init>
footprint footprint_of_init(const Init& /*init*/) {
  return {};
}

template <class Source>
footprint footprint_of_init(const init_on_device<Source>& init) {
  return {init.source, 1};
}

template <class Init>
footprint footprint_of_init(const inclusive_from<Init>& given) {
  return footprint_of_init(given.init);
}

inline status check_scan_ranges(footprint from, footprint to) {
  if (from.is_null()) return refuse("the input is a null pointer");
  if (to.is_null()) return refuse("the output is a null pointer");
  if (to.partly_overlaps(from)) return refuse("the output partly overlaps the input");
  return {};
}

// The size of an item for scan_shape. A wide accumulator counts too, since it uses up the registers.
template <class Accumulator, class Input, class Output>
inline constexpr std::size_t scan_held_bytes =
    larger(larger(sizeof(value_t<Input>), sizeof(scan_result_t<Output, Accumulator>)),
           sizeof(Accumulator) > 16 ? sizeof(Accumulator) : 1);

inline namespace LOCKSTEP_DETAIL_BUILD {

template <class Accumulator, class Input, class Output, class N, class Operator, class Init, class Options>
status scan(Input input, Output output, const N& n, Operator op, const Init& init, const Options& options) {
  static_assert(has_capacity<N>, "lockstep: a scan's deferred count needs a capacity");
  auto combine = scan_operator<determinism_of<Options>, Accumulator>(op);
  const auto count = make_count(n);
  LOCKSTEP_DETAIL_TRY(count.check_size());
  device_info device;
  LOCKSTEP_DETAIL_TRY(describe_current_device(device));

  const footprint from(input, count.capacity), to(output, count.capacity), start = footprint_of_init(init);
  const auto check = [&]() -> status {
    LOCKSTEP_DETAIL_TRY(check_scan_ranges(from, to));
    if (start.is_null() && count.capacity > 0) return refuse("the initial value is a null pointer");
    return count.check_addresses({from}, {to});
  };
  return with_policy<tuning_of<scan_policy{}, Options>>(device, [&](auto chosen) {
    using shape = scan_shape<decltype(chosen)::policy, scan_held_bytes<Accumulator, Input, Output>>;
    const scan_job<shape::items, Accumulator, Input, Output, decltype(combine), Init> job{input, output, combine, init};
    return run_scan<shape>(job, count, settings_of(options), device, check, {from, to, start});
  });
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
