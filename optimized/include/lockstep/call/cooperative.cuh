// Cooperative launches, for calls that have another way to run where those are refused.
#pragma once

#include <type_traits>

#include <lockstep/simt.cuh>
#include <lockstep/status.cuh>

namespace lockstep::detail {

inline constexpr status not_resident{cudaErrorCooperativeLaunchTooLarge, "the blocks cannot all be resident at once"};

// Then nothing has been launched.
inline bool is_not_resident(const status& launched) { return launched.code() == not_resident.code(); }

inline namespace LOCKSTEP_DETAIL_BUILD {

template <class... Parameters>
status launch_together(void (*kernel)(Parameters...), simt::launch_config config, const device_info& device,
                       std::type_identity_t<Parameters>... arguments) {
  if (!device.cooperative_launch) return not_resident;
  int resident = 0;
  LOCKSTEP_DETAIL_TRY(count_resident_blocks(kernel, static_cast<int>(config.block.x), config.shared_bytes, resident));
  if (static_cast<int>(config.grid.x) > resident * device.multiprocessors) return not_resident;
  config.cooperative = true;
  const status launched = simt::launch(kernel, config, arguments...);
  // The stream has only a part of the device, as under MPS or in a green context.
  if (is_not_resident(launched)) cudaGetLastError();
  return launched;
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
