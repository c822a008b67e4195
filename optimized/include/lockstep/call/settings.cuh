// From the options of one call to what its dispatch needs: plain run-time settings, and a policy at compile time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cuda/std/limits>
#include <iterator>
#include <optional>
#include <type_traits>
#include <utility>

#include <lockstep/common/numbers.cuh>
#include <lockstep/options.cuh>
#include <lockstep/simt.cuh>

namespace lockstep::detail {

// Checks a call's options and bundles them. `Kinds` are those that the primitive takes beyond the common ones.
template <class... Kinds, class... Given>
auto accept_options(Given&&... given) {
  static_assert((of_kind<option_t<Given>, bundle_kind, stream_option, scratch, query_scratch, memory_kind,
                         determinism_kind, Kinds...> &&
                 ...),
                "lockstep: this call would ignore one of its options; options for other primitives belong in an env");
  static_assert(kinds_differ<option_t<Given>...>, "lockstep: this call has two options of one kind");
  return option_list<option_t<Given>...>{{as_option(std::forward<Given>(given))}...};
}

// A call's run-time options. `resource` may point into the option list, which must outlive this.
struct settings {
  cudaStream_t stream = nullptr;
  std::optional<scratch> given_scratch;
  std::optional<query_scratch> query;
  // At most one of these two is set.
  resource_ref resource;
  std::optional<cudaMemPool_t> pool;
  bool allows_null_if_unused = false, allows_narrow_counts = false;
};

// Whether a call may write counts of up to `most` to an output of this type.
template <class Output>
bool accepts_counts([[maybe_unused]] std::int64_t most, [[maybe_unused]] const settings& call) {
  if constexpr (integer<Output>) {
    return call.allows_narrow_counts || most <= saturate(cuda::std::numeric_limits<Output>::max());
  } else {
    return true;
  }
}

template <class Option>
void apply_bundled([[maybe_unused]] const Option& option, [[maybe_unused]] settings& call) {
  if constexpr (of_kind<Option, bundle_kind>) apply_options(option.options, call);
}

template <class Option>
void apply_direct([[maybe_unused]] const Option& option, [[maybe_unused]] settings& call) {
  if constexpr (of_kind<Option, stream_option>) call.stream = option.stream;
  if constexpr (of_kind<Option, lenient_option>) call.allows_null_if_unused = call.allows_narrow_counts = true;
  if constexpr (of_kind<Option, query_scratch>) call.query = option;
  if constexpr (of_kind<Option, scratch>) call.given_scratch = option;
  if constexpr (of_kind<Option, scratch_choice>) {
    call.given_scratch = option.given;
    call.query = option.query;
  }
  if constexpr (std::is_same_v<Option, pool_option>) {
    call.resource = {};
    call.pool = option.pool;
  } else if constexpr (of_kind<Option, memory_kind>) {
    call.resource = refer_to(option.resource);
    call.pool.reset();
  }
}

// `scratch` and `memory` both say where scratch comes from. Either, given directly, overrides the other in a bundle. If
// one list has both, `scratch` wins.
template <std::size_t... Index, class... Options>
void apply_options([[maybe_unused]] const indexed_options<std::index_sequence<Index...>, Options...>& list,
                   [[maybe_unused]] settings& call) {
  (apply_bundled(static_cast<const indexed_option<Index, Options>&>(list).option, call), ...);
  if constexpr (count_of_kind<memory_kind, Options...> > 0) call.given_scratch.reset();
  (apply_direct(static_cast<const indexed_option<Index, Options>&>(list).option, call), ...);
}

template <class List>
settings settings_of(const List& options) {
  settings call;
  apply_options(options, call);
  return call;
}

template <class List>
inline constexpr determinism_level determinism_of =
    found_option_t<determinism_kind, determinism_option<determinism_level::run_to_run>, List>::level;

// The list's tune option for the policy type of `Default`, or `Default` itself if the list has none.
template <auto Default, class List>
using tuning_of = found_option_t<typename tune_option<Default>::option_kind, tune_option<Default>, List>;

inline constexpr status tile_is_too_large{cudaErrorInvalidConfiguration,
                                          "a tile needs more shared memory than a block of this device has: the "
                                          "policy's is too large, or the items are too wide"};

// Wraps a policy in a type, since nvcc does not allow a struct value as a kernel's template argument.
template <auto Policy>
struct tuned {
  static constexpr auto policy = Policy;
};

inline namespace LOCKSTEP_DETAIL_BUILD {

// Calls `run` with the policy for the newest compiled architecture that the device can run. Equal policies are one
// type, so they share their kernels.
template <class Tuning, std::size_t Index = std::size(compiled_architectures) - 1, class Run>
status with_policy(const device_info& device, Run run) {
  constexpr int architecture = compiled_architectures[Index] / 10;
  if constexpr (Index > 0) {
    if (device.compute_capability < architecture) return with_policy<Tuning, Index - 1>(device, run);
  }
  return run(tuned<Tuning::policy(architecture)>{});
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
