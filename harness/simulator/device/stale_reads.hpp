// Lets a relaxed load miss another block's latest atomic write, as it may on a GPU. Atomics never race, so without this
// a missing release would not show when the data that it should publish is itself atomic.
//
// A load may return the value before the latest write only while no thread has read that write, nothing orders it
// before the load, and no thread has passed a device-wide fence since. CUDA's memory model allows every such result.
#pragma once

#include "device/threads.hpp"

namespace lockstep::detail::engine {

void remember_write(const thread& self, const volatile void* address, std::size_t bytes, std::uint64_t before,
                    std::uint64_t after);

// What a relaxed load returns from an address that holds `latest`.
std::uint64_t possibly_stale(const thread& self, const volatile void* address, std::size_t bytes, std::uint64_t latest);

// After any other access, which has seen the latest write or replaced it.
void settle_write(const volatile void* address);

void settle_all_writes();

}  // namespace lockstep::detail::engine
