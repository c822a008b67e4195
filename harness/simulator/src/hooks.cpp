// What -fsanitize=thread makes the compiler call before each access, in place of ThreadSanitizer's runtime, and the
// wrappers that the linker puts around memcpy and its kin. Host code calls them too.
#include <cstddef>
#include <cstdint>

#include "access.hpp"
#include "atomics.hpp"

extern "C" {
void* __real_memcpy(void* to, const void* from, std::size_t bytes);
void* __real_memmove(void* to, const void* from, std::size_t bytes);
void* __real_memset(void* to, int value, std::size_t bytes);
}

namespace lockstep::detail::engine {
namespace {

// Most calls are for a local variable, in a kernel or on the host, and must cost next to nothing.
[[gnu::always_inline]] inline bool matters(const volatile void* address) {
  return !on_a_stack(address) && (offset_of(address) < checked_span || called_by_kernel());
}

[[gnu::always_inline]] inline void plain(const void* address, std::size_t bytes, std::size_t alignment,
                                         access_kind kind, const void* site) {
  if (matters(address)) observe({address, bytes, alignment, kind, site});
}

template <std::size_t Bytes, access_kind Kind>
[[gnu::always_inline]] inline void plain(const void* address, const void* site) {
  if (matters(address)) observe<Bytes, Kind>(address, site);
}

template <access_kind Kind>
[[gnu::always_inline]] inline void aligned(const void* address, std::size_t bytes, const void* site) {
  if (bytes == 4) return plain<4, Kind>(address, site);
  if (bytes == 8) return plain<8, Kind>(address, site);
  if (bytes == 16 && number_of(address) % 16 == 0) return plain<16, Kind>(address, site);
  plain(address, bytes, bytes, Kind, site);
}

// std::atomic and cuda::atomic. The host compiler has dropped their scope, so they count as system-wide.
atomic_form form_of(std::size_t bytes, int order) {
  using enum simt::order;
  constexpr simt::order orders[] = {relaxed, acquire, acquire, release, acq_rel, acq_rel};
  return {static_cast<std::uint8_t>(bytes), orders[order & 7], simt::scope::system};
}

template <class Word>
Word standard_atomic(volatile Word* address, const atomic_step& step, const void* site) {
  if (called_by_kernel()) return static_cast<Word>(run_atomic(address, step, site));
  if (matters(address)) observe_volatile(pointer_to(number_of(address)), sizeof(Word), step.update != nullptr, site);
  Word old = __atomic_load_n(address, __ATOMIC_SEQ_CST);
  while (step.update != nullptr &&
         !__atomic_compare_exchange_n(address, &old, static_cast<Word>(step.update(old, step.operand, step.expected)),
                                      true, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)) {
  }
  return old;
}

}  // namespace

void load_aligned(void* to, const void* from, std::size_t bytes) {
  aligned<access_kind::read>(from, bytes, __builtin_return_address(0));
  __real_memcpy(to, from, bytes);
}

void store_aligned(void* to, const void* from, std::size_t bytes) {
  aligned<access_kind::write>(to, bytes, __builtin_return_address(0));
  __real_memcpy(to, from, bytes);
}

void* shared_memory() {
  if (!called_by_kernel()) report_call_from_host();
  return pointer_to(space.checked + cpu.current->its_block->shared_offset);
}

bool is_shared(const void* address) { return offset_of(address) < shared_span; }
bool is_local(const void* address) { return on_a_stack(address); }

#define CALLER __builtin_return_address(0)

#define ACCESS_HOOKS(bytes)                                                                                   \
  void __tsan_read##bytes(void* address) { plain<bytes, access_kind::read>(address, CALLER); }                \
  void __tsan_write##bytes(void* address) { plain<bytes, access_kind::write>(address, CALLER); }              \
  void __tsan_unaligned_read##bytes(void* address) { plain(address, bytes, 1, access_kind::read, CALLER); }   \
  void __tsan_unaligned_write##bytes(void* address) { plain(address, bytes, 1, access_kind::write, CALLER); } \
  void __tsan_volatile_read##bytes(void* address) { observe_volatile(address, bytes, false, CALLER); }        \
  void __tsan_volatile_write##bytes(void* address) { observe_volatile(address, bytes, true, CALLER); }

#define UPDATE(result)                                                                                     \
  []([[maybe_unused]] std::uint64_t old, std::uint64_t operand, [[maybe_unused]] std::uint64_t expected) { \
    return result;                                                                                         \
  }

#define FETCH_HOOK(bits, word, name, result)                                                        \
  word __tsan_atomic##bits##_##name(volatile word* address, word value, int order) {                \
    return standard_atomic(address, {form_of(sizeof(word), order), UPDATE(result), value}, CALLER); \
  }

#define COMPARE_HOOK(bits, word, name)                                                                             \
  bool __tsan_atomic##bits##_##name(volatile word* address, word* wanted, word value, int order, int) {            \
    const atomic_step step{form_of(sizeof(word), order), UPDATE(old == expected ? operand : old), value, *wanted}; \
    *wanted = standard_atomic(address, step, CALLER);                                                              \
    return *wanted == step.expected;                                                                               \
  }

#define ATOMIC_HOOKS(bits, word)                                                                               \
  word __tsan_atomic##bits##_load(volatile word* address, int order) {                                         \
    return standard_atomic(address, {form_of(sizeof(word), order)}, CALLER);                                   \
  }                                                                                                            \
  void __tsan_atomic##bits##_store(volatile word* address, word value, int order) {                            \
    standard_atomic(address, {form_of(sizeof(word), order), UPDATE(operand), value, 0, false, false}, CALLER); \
  }                                                                                                            \
  FETCH_HOOK(bits, word, exchange, operand)                                                                    \
  FETCH_HOOK(bits, word, fetch_add, old + operand)                                                             \
  FETCH_HOOK(bits, word, fetch_sub, old - operand)                                                             \
  FETCH_HOOK(bits, word, fetch_and, (old & operand))                                                           \
  FETCH_HOOK(bits, word, fetch_or, old | operand)                                                              \
  FETCH_HOOK(bits, word, fetch_xor, old ^ operand)                                                             \
  FETCH_HOOK(bits, word, fetch_nand, ~(old & operand))                                                         \
  COMPARE_HOOK(bits, word, compare_exchange_strong)                                                            \
  COMPARE_HOOK(bits, word, compare_exchange_weak)

extern "C" {

ACCESS_HOOKS(1)
ACCESS_HOOKS(2)
ACCESS_HOOKS(4)
ACCESS_HOOKS(8)
ACCESS_HOOKS(16)
ATOMIC_HOOKS(8, std::uint8_t)
ATOMIC_HOOKS(16, std::uint16_t)
ATOMIC_HOOKS(32, std::uint32_t)
ATOMIC_HOOKS(64, std::uint64_t)

void __tsan_read_range(void* address, std::size_t bytes) { plain(address, bytes, 1, access_kind::read, CALLER); }
void __tsan_write_range(void* address, std::size_t bytes) { plain(address, bytes, 1, access_kind::write, CALLER); }
void __tsan_vptr_update(void* address, void* /*table*/) { plain<8, access_kind::write>(address, CALLER); }

void __tsan_atomic_thread_fence(int /*order*/) {
  if (called_by_kernel()) fence(simt::scope::system);
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

// The compiler calls these, and the simulator has no use for them.
void __tsan_atomic_signal_fence(int /*order*/) {}
void __tsan_init() {}
void __tsan_func_entry(void* /*caller*/) {}
void __tsan_func_exit() {}

void* __wrap_memcpy(void* to, const void* from, std::size_t bytes) {
  plain(from, bytes, 1, access_kind::read, CALLER);
  plain(to, bytes, 1, access_kind::write, CALLER);
  return __real_memcpy(to, from, bytes);
}

void* __wrap_memmove(void* to, const void* from, std::size_t bytes) {
  plain(from, bytes, 1, access_kind::read, CALLER);
  plain(to, bytes, 1, access_kind::write, CALLER);
  return __real_memmove(to, from, bytes);
}

void* __wrap_memset(void* to, int value, std::size_t bytes) {
  plain(to, bytes, 1, access_kind::write, CALLER);
  return __real_memset(to, value, bytes);
}
}

}  // namespace lockstep::detail::engine
