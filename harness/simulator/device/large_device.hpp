// The default device is small. When it cannot hold blocks that must all run at once, `lockstep simulate` runs the
// program again on one as large as an H200. A grid that the program sizes by the device then grows too, and still
// fails.
#pragma once

namespace lockstep::detail::engine::large_device {

inline constexpr int multiprocessors = 132, blocks_per_multiprocessor = 32;

}  // namespace lockstep::detail::engine::large_device
