// One host thread at a time uses the simulator.
#pragma once

namespace lockstep::detail::engine {

// A thread may take it again while it holds it. The first use sets the simulator up.
class device_lock {
 public:
  device_lock();
  device_lock(const device_lock&) = delete;
  device_lock& operator=(const device_lock&) = delete;
  ~device_lock();
};

bool holds_device_lock();

}  // namespace lockstep::detail::engine
