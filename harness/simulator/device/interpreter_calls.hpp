// What the model of the device asks of the interpreter, which alone knows a kernel's code.
#pragma once

#include <string>

#include "device/access.hpp"
#include "device/allocations.hpp"
#include "device/remedies.hpp"

namespace lockstep::detail::ptx {

// Executes some instructions of the warp's ready lanes.
void run_round(engine::warp& lanes);

// Reports the race. Returns if the run goes on in spite of it, because it is benign or the user has accepted it.
void judge_race(const engine::thread& self, const engine::memory_access& made, const engine::access_record& earlier);

// False if no `lockstep simulate` is collecting reports, so that this one must be printed.
bool log_finding(const char* title, const std::string& details, engine::remedy_set remedies);

// Of the instruction at a site.
bool is_volatile_access(const void* site);
bool uses_old_value(const void* site);

std::string kernel_name(const void* code);
// The source line, and one for each call that leads there. Empty for a site in host code.
std::string device_lines(const void* site);
// Such as "offset 8 of the shared variable tile, of 64 bytes".
std::string place_text(const engine::block& owner, const volatile void* address);

// These keep track of which bytes are written, and of which pages the host may touch.
void before_allocation(engine::allocation_state& memory);
void before_enqueueing(const engine::operation& work);
void before_copy_or_fill(const engine::task& started);
void before_host_continues();

// Changes the order in which the blocks start, if the kernel needs that.
void before_blocks_start(engine::task& launch);

}  // namespace lockstep::detail::ptx
