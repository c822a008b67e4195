#include "atomics.hpp"

#include <cstring>

#include "collectives.hpp"
#include "fibers.hpp"
#include "ordering.hpp"
#include "settings.hpp"
#include "stale_reads.hpp"
#include "streams.hpp"

namespace lockstep::detail::engine {
namespace {

access_kind kind_of(bool store, simt::scope within) {
  if (within == simt::scope::block) return store ? access_kind::block_atomic_write : access_kind::block_atomic_read;
  return store ? access_kind::atomic_write : access_kind::atomic_read;
}

// Atomics are where the order of threads shows, so others get a turn before each. A thread that keeps finding the same
// address unchanged is waiting, whether or not it says so.
void give_way(thread& self, const volatile void* address, const void* site) {
  if (std::exchange(self.last_polled, address) != address) self.polls = 0;
  self.site = site;
  if (self.polls >= 4) {
    doze(self, site);
  } else if (offset_of(address) >= shared_span || cpu.yield_at_shared_atomics || cpu.steps > cpu.slice_end) {
    end_turn(self);
  }
}

void note_result(thread& self, bool changed) {
  self.polls = changed ? 0 : self.polls + 1;
  if (changed) note_change();
}

struct outcome {
  std::uint64_t before, after;
};

template <class Word>
outcome apply(const volatile void* address, const atomic_step& step) {
  auto* word = reinterpret_cast<Word*>(pointer_to(number_of(address)));
  const Word old = __atomic_load_n(word, __ATOMIC_RELAXED);
  if (step.update == nullptr) return {old, old};
  const auto updated = static_cast<Word>(step.update(old, step.operand, step.expected));
  __atomic_store_n(word, updated, __ATOMIC_RELAXED);
  return {old, updated};
}

std::uint64_t replace(std::uint64_t /*old*/, std::uint64_t operand, std::uint64_t /*expected*/) { return operand; }

}  // namespace

std::uint64_t run_atomic(const volatile void* address, const atomic_step& step, const void* site) {
  const kernel_call call;
  thread& self = call.caller();
  const atomic_form form = step.form;
  const bool store = step.update != nullptr;
  const memory_access made{
      address, form.bytes, form.bytes, kind_of(store, form.scope), site, step.needs_old, store && step.returns_old};
  if (!on_a_stack(address)) {
    give_way(self, address, site);
    // A releasing store waits for the thread's earlier ones, and other blocks may get far meanwhile.
    if (store && !step.returns_old && form.order == simt::order::release && one_in(4)) {
      for (int turn = 0; turn < 64; ++turn) doze(self, site);
    }
    check_access(self, made);
  }
  const auto [before, after] = form.bytes == 4   ? apply<std::uint32_t>(address, step)
                               : form.bytes == 8 ? apply<std::uint64_t>(address, step)
                               : form.bytes == 2 ? apply<std::uint16_t>(address, step)
                                                 : apply<std::uint8_t>(address, step);
  note_result(self, after != before);
  if (step.returns_old) order_read(self, address, form);
  if (store) {
    remember_write(self, address, form.bytes, before, after);
    order_write(self, address, form);
    return before;
  }
  if (form.order == simt::order::relaxed) return possibly_stale(self, address, form.bytes, before);
  settle_write(address);
  return before;
}

std::uint64_t atomic_read(const void* address, atomic_form form) {
  return run_atomic(address, {form}, __builtin_return_address(0));
}

std::uint64_t atomic_write(void* address, atomic_form form, std::uint64_t value, bool exchange) {
  return run_atomic(address, {form, replace, value, 0, exchange, false}, __builtin_return_address(0));
}

std::uint64_t atomic_modify(void* address, atomic_form form, atomic_update update, std::uint64_t operand,
                            std::uint64_t expected) {
  return run_atomic(address, {form, update, operand, expected}, __builtin_return_address(0));
}

void observe_volatile(const void* address, std::size_t bytes, bool store, const void* site) {
  if (on_a_stack(address)) return;
  const memory_access made{address, bytes, std::min<std::size_t>(bytes, 8), kind_of(store, simt::scope::system), site};
  if (!called_by_kernel()) {
    observe(made);
    // The host may be polling for a kernel, which runs only when the host lets it.
    if (offset_of(address) < checked_span && !store && !holds_device_lock()) run_briefly();
    return;
  }
  const kernel_call call;
  thread& self = call.caller();
  give_way(self, address, site);
  check_access(self, made);
  const atomic_form form{static_cast<std::uint8_t>(bytes), simt::order::relaxed, simt::scope::system};
  (store ? order_write : order_read)(self, address, form);
  settle_write(address);
  note_result(self, store);
}

}  // namespace lockstep::detail::engine
