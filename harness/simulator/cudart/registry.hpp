// The kernels and variables that a program registers as it starts.
#pragma once

#include <optional>

#include "device/allocations.hpp"
#include "interpreter/program.hpp"

namespace lockstep::detail::ptx {

struct registered_binary;

struct registered_kernel {
  registered_binary* binary = nullptr;
  std::string symbol;
  kernel* code = nullptr;  // from the PTX that the current device runs
  std::map<const program*, kernel*> code_by_program = {};
  std::optional<std::size_t> most_dynamic_shared_bytes = std::nullopt;  // if the program has set it
  dim3 required_cluster = {0, 0, 0};
};

// These read the PTX on first use, and return null for an address that is not registered.
registered_kernel* find_kernel(const void* host_function);
const allocation_state* find_symbol(const void* host_variable);

// Null once the kernel's library has been unloaded.
const void* host_function_for(const kernel& code);

// Runs an action that reads PTX, and ends the program with a message if that is malformed or not simulated.
void reading_ptx(const std::function<void()>& action);

// Finishes the work that is still queued, and records what the kernels have done.
void shut_down();

}  // namespace lockstep::detail::ptx
