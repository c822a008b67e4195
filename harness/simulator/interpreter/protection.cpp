#include "interpreter/protection.hpp"

#include <signal.h>  // POSIX
#include <sys/mman.h>
#include <ucontext.h>

#include <vector>

#include "device/report.hpp"
#include "interpreter/host_races.hpp"

namespace lockstep::detail::ptx {
namespace {

struct sigaction earlier_action;

std::vector<allocation_state*>& opened() {
  static auto* const allocations = new std::vector<allocation_state*>;
  return *allocations;
}

int set_protection(const allocation_state& memory, int protection) {
  return mprotect(pointer_to(space.checked + memory.first_page * page_bytes), memory.pages * page_bytes, protection);
}

// The site at which a signal has interrupted the program.
const void* instruction_of(void* context) {
  const mcontext_t& registers = static_cast<ucontext_t*>(context)->uc_mcontext;
#if defined(__x86_64__)
  const auto address = static_cast<std::uintptr_t>(registers.gregs[REG_RIP]);
#else
  const std::uintptr_t address = registers.pc;
#endif
  return pointer_to(address + 1);  // a site is a return address, which lies after its instruction
}

// Elsewhere the context does not tell, so a write is first taken for a read, and faults again.
bool is_fault_of_write([[maybe_unused]] const siginfo_t& details, [[maybe_unused]] void* context) {
#if defined(__x86_64__)
  return (static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_ERR] & 2) != 0;
#else
  thread_local const void* last_address = nullptr;
  return std::exchange(last_address, details.si_addr) == details.si_addr;
#endif
}

void on_fault(int signal, siginfo_t* details, void* context) {
  const allocation_state* home = allocation_at(details->si_addr);
  if (home == nullptr) {
    sigaction(signal, &earlier_action, nullptr);  // the instruction faults again
    return;
  }
  if (home->kind != cudaMemoryTypeDevice && !home->freed)
    return note_host_access(*home, details->si_addr, is_fault_of_write(*details, context), instruction_of(context));
  fail(home->freed ? "use after free" : "device memory used by the host",
       formatted("  the host touches offset %td of an allocation of %zu bytes\n",
                 static_cast<std::ptrdiff_t>(offset_of(details->si_addr) - home->offset), home->bytes) +
           source_lines(instruction_of(context)) + "  the memory was allocated\n" + source_lines(home->allocated_at) +
           (home->freed ? "  and freed\n" + source_lines(home->freed_at) : ""));
}

}  // namespace

void make_accessible(const allocation_state& memory) {
  if (memory.is_accessible) return;
  if (set_protection(memory, PROT_READ | PROT_WRITE) != 0) {
    fail("too many allocations", "  The system allows no more mappings: raise vm.max_map_count.\n");
  }
  allocation_state* const own = space.pages[memory.first_page];
  own->is_accessible = true;
  if (memory.kind == cudaMemoryTypeDevice) opened().push_back(own);
}

void make_inaccessible(const allocation_state& memory) {
  [[maybe_unused]] static const int is_handled = [] {
    struct sigaction action = {};
    action.sa_sigaction = on_fault;
    action.sa_flags = SA_SIGINFO;
    return sigaction(SIGSEGV, &action, &earlier_action);
  }();
  if (set_protection(memory, PROT_NONE) == 0) space.pages[memory.first_page]->is_accessible = false;
}

bool open_page(const void* address, bool for_writing) {
  return mprotect(pointer_to(number_of(address) / page_bytes * page_bytes), page_bytes,
                  for_writing ? PROT_READ | PROT_WRITE : PROT_READ) == 0;
}

void protect_device_memory() {
  for (const allocation_state* each : opened()) {
    if (each->kind == cudaMemoryTypeDevice) make_inaccessible(*each);
  }
  opened().clear();
}

}  // namespace lockstep::detail::ptx
