// Runs a segmented sort or a top-k with small windows, so that a few thousand items take the path of 2^32 and more.
#pragma once

#include <cstdint>

#include <lockstep/sort.cuh>
#include <lockstep/testing.hpp>

namespace lockstep::testing {

inline std::int64_t draw_window() { return draw_from<std::int64_t>("items in a window", {1000, 4096, 9001}); }

// Calls dispatch(pass) for the scratch's size and then to launch, as the public calls do.
template <class Bundle, class Dispatch>
status dispatch_in_windows(std::int64_t window, const Bundle& bundle, Dispatch dispatch) {
  const auto options = detail::accept_options<>(bundle);
  const detail::settings call = detail::settings_of(options);
  detail::device_info device;
  check(detail::describe_current_device(device));
  detail::dispatch_pass query{{nullptr}, device, nullptr, false, window};
  check(dispatch(query));
  if (call.query) return detail::answer_query(*call.query, query.scratch.used);
  detail::scratch_lease scratch(call);
  check(scratch.acquire(query.scratch.used, device, {}));
  detail::dispatch_pass pass{{scratch.at<unsigned char>()}, device, call.stream, true, window};
  return dispatch(pass);
}

// `keys` and `values` are the sort's operands. It uses the kernels of the public call with the same types and policy.
template <sort_policy Policy, class Keys, class Values, class Segments, class Bundle>
status sort_in_windows(std::int64_t window, const Keys& keys, const Values& values, const Segments& segments,
                       const Bundle& bundle) {
  using digits = decltype(detail::digits_for<typename Keys::item>(detail::accept_options<>()));
  detail::sort_job<digits, decltype(column_of(keys)), decltype(column_of(values)), false> job{
      detail::digits_for<typename Keys::item>(detail::accept_options<>()),
      {0, digits::width},
      column_of(keys),
      column_of(values),
      {.keys_are_wanted = keys.is_wanted}};
  if constexpr (Keys::is_double_buffer) assign_double_buffer(job.keys, keys, false);
  return dispatch_in_windows(window, bundle, [&](detail::dispatch_pass& pass) {
    return detail::sort_segments<Policy, Keys::is_double_buffer>(job, detail::make_segments(segments), pass);
  });
}

}  // namespace lockstep::testing
