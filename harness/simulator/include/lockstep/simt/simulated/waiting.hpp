// The twin of native/waiting.cuh.
#pragma once

#include <lockstep/simulator/engine.hpp>

namespace lockstep::simt {
inline namespace simulated {

LOCKSTEP_DETAIL_INTRINSIC void pause() { detail::engine::pause(); }

LOCKSTEP_DETAIL_INTRINSIC void wait_for_previous_kernel() { detail::engine::wait_for_previous_kernel(); }

LOCKSTEP_DETAIL_INTRINSIC void let_next_kernel_start() { detail::engine::let_next_kernel_start(); }

}  // namespace simulated
}  // namespace lockstep::simt
