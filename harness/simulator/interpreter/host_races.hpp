// Races between the host and the device on managed and pinned memory, such as a read of a result before the wait for
// it.
//
// While work is pending, the pages of the allocations that it names are closed. The host's first read and first write
// of each page then fault, and are remembered. If work that was enqueued before them touches the same byte later, that
// is a race. A system call on a closed page fails, unless cudart/file_calls.cpp has opened the page for it. So this is
// on only in the run that is built with -G.
#pragma once

#include "interpreter/memory.hpp"

namespace lockstep::detail::ptx {

void watch_variable(const allocation_state& managed);

// For when the host's code runs again.
void close_watched_memory();

// Lets the access go on.
void note_host_access(const allocation_state& home, const void* address, bool is_write, const void* site);

// The same for a buffer, anywhere in memory, that the host is about to give to the system.
void note_host_buffer(const void* start, std::size_t bytes, bool is_write, const void* site);

// True, once, if the device's lock was taken for such an access and not for a call of the runtime.
bool take_fault();

// For when the host and the device may have synchronised in a way that does not show, such as through a flag.
void forget_host_accesses();

inline constinit bool has_host_accesses = false;
void compare_with_host(executor& x, const access_shape& shape, const places& found);
void compare_with_host(const task& started);  // any but a kernel

}  // namespace lockstep::detail::ptx
