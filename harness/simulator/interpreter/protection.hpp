// Host code is not instrumented. So that its use of device memory shows, the pages of an allocation are closed except
// while the simulator works on them.
#pragma once

#include "device/allocations.hpp"

namespace lockstep::detail::ptx {

void make_accessible(const engine::allocation_state& memory);
void make_inaccessible(const engine::allocation_state& memory);

// Opens one page of a closed allocation. False if the system refuses.
bool open_page(const void* address, bool for_writing);

// For when the host's code runs again.
void protect_device_memory();

}  // namespace lockstep::detail::ptx
