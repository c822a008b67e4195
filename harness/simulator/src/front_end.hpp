// Where the front end that executes PTX adds to the scheduler, the stream model and the reports. In a program whose
// kernels were compiled for the host, all of these stay null.
#pragma once

#include <string>

namespace lockstep::detail::engine {

struct access_record;
struct allocation_state;
struct block;
struct memory_access;
struct operation;
struct task;
struct thread;

struct front_end_hooks {
  // True if the report has gone elsewhere, and need not be printed.
  bool (*takes_report)(const char* title, const std::string& details) = nullptr;
  // True if the run goes on in spite of the race.
  bool (*excuses_race)(const thread& self, const memory_access& made, const access_record& earlier) = nullptr;
  // Before a call returns cudaErrorNotSupported for what a GPU would have done.
  void (*lacks)(const std::string& feature) = nullptr;
  // Empty for a site in host code.
  std::string (*device_lines)(const void* site) = nullptr;
  std::string (*shared_place)(const block& owner, const volatile void* address) = nullptr;
  std::string (*kernel_name)(const void* kernel) = nullptr;

  void (*before_allocation)(allocation_state& memory) = nullptr;
  void (*before_enqueueing)(const operation& work) = nullptr;
  void (*before_operation)(const task& started) = nullptr;  // any but a kernel
  void (*before_blocks_start)(task& launch) = nullptr;
  void (*before_unlock)() = nullptr;

  // A copy from pageable memory may return before it lands, and cudaFree does not wait for a pool's memory.
  bool waits_only_as_documented = false;
};

inline constinit front_end_hooks front_end;

}  // namespace lockstep::detail::engine
