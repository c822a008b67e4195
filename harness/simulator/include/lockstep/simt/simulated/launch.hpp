// The twin of native/launch.cuh.
#pragma once

#include <cstddef>
#include <type_traits>

#include <lockstep/simt/types.cuh>
#include <lockstep/simulator/engine.hpp>
#include <lockstep/status.cuh>

namespace lockstep::detail {
inline namespace simulated {

template <class... Parameters>
status count_resident_blocks(void (* /*kernel*/)(Parameters...), int threads, std::size_t shared_bytes, int& blocks) {
  if (shared_bytes > engine::describe_device().shared_bytes_per_block) {
    return {cudaErrorInvalidConfiguration, "the kernel needs more shared memory than a block of this device has"};
  }
  blocks = engine::resident_blocks(threads, shared_bytes);
  return {};
}

}  // namespace simulated
}  // namespace lockstep::detail

namespace lockstep::simt {
inline namespace simulated {

template <class... Parameters>
LOCKSTEP_DETAIL_INTRINSIC status launch(void (*kernel)(Parameters...), const launch_config& config,
                                        std::type_identity_t<Parameters>... arguments) {
  static_assert((sizeof(Parameters) + ... + 0) <= 32764, "a kernel takes at most 32,764 bytes of parameters");
  const auto call = [=] { kernel(arguments...); };
  using closure = decltype(call);
  const auto invoke = [](const void* copy) { (*static_cast<closure*>(copy))(); };
  const auto [code, cause] = detail::engine::launch(
      {reinterpret_cast<const void*>(kernel), invoke, &call, sizeof(closure), alignof(closure)}, config);
  return {code, cause};
}

}  // namespace simulated
}  // namespace lockstep::simt
