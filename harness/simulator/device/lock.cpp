#include "device/lock.hpp"

#include <mutex>

#include "device/interpreter_calls.hpp"
#include "device/settings.hpp"

namespace lockstep::detail::engine {
namespace {

constinit std::mutex device_mutex;
thread_local int lock_depth = 0;

}  // namespace

device_lock::device_lock() {
  if (lock_depth == 0) device_mutex.lock();
  ++lock_depth;
  if (space.words == nullptr) {
    read_seed_from_environment();
    reserve_address_space();
  }
}

device_lock::~device_lock() {
  if (lock_depth == 1) ptx::before_host_continues();
  if (--lock_depth == 0) device_mutex.unlock();
}

bool holds_device_lock() { return lock_depth != 0; }

}  // namespace lockstep::detail::engine
