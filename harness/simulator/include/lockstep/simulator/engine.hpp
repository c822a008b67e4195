// The calls through which the simulated intrinsics reach the simulator. Each takes its return address as the place of
// the call, so whatever wraps one must be inlined into the kernel.
#pragma once

#include <cstddef>
#include <cstdint>

#include <lockstep/simt/types.cuh>

#define LOCKSTEP_DETAIL_INTRINSIC [[gnu::always_inline]] inline

namespace lockstep::detail::engine {

template <std::size_t Bytes>
struct unsigned_of;
template <>
struct unsigned_of<1> {
  using type = std::uint8_t;
};
template <>
struct unsigned_of<2> {
  using type = std::uint16_t;
};
template <>
struct unsigned_of<4> {
  using type = std::uint32_t;
};
template <>
struct unsigned_of<8> {
  using type = std::uint64_t;
};

// Values travel as zero-extended bits. __half2 is not trivially copyable, which rules out a bit cast.
template <class T>
LOCKSTEP_DETAIL_INTRINSIC std::uint64_t to_bits(T value) {
  typename unsigned_of<sizeof(T)>::type bits;
  __builtin_memcpy(&bits, static_cast<const void*>(&value), sizeof(T));
  return bits;
}

template <class T>
LOCKSTEP_DETAIL_INTRINSIC T from_bits(std::uint64_t bits) {
  const auto narrow = static_cast<typename unsigned_of<sizeof(T)>::type>(bits);
  T value;
  __builtin_memcpy(static_cast<void*>(&value), &narrow, sizeof(T));
  return value;
}

// Warps and blocks.

enum class collective : std::uint8_t {
  sync,
  shuffle,
  ballot,
  all,
  any,
  uniform,
  match_any,
  match_all,
  add,
  min,
  max,
  bit_and,
  bit_or,
  bit_xor
};

// `source` is the lane that a shuffle reads. min and max compare values as signed 64-bit integers.
std::uint64_t warp_collective(collective kind, unsigned mask, std::uint64_t value = 0, unsigned source = 0);
unsigned active_lanes();

struct barrier_votes {
  int yes, threads;
};

// The compiler may copy one call or merge two, so barriers are told apart by their place in the source.
barrier_votes block_barrier(bool vote, const char* file, int line);
void grid_barrier(const char* file, int line);

// Memory.

using atomic_update = std::uint64_t (*)(std::uint64_t old, std::uint64_t operand, std::uint64_t expected);

struct atomic_form {
  std::uint8_t bytes;
  simt::order order;
  simt::scope scope;
};

std::uint64_t atomic_read(const void* address, atomic_form form);
std::uint64_t atomic_write(void* address, atomic_form form, std::uint64_t value, bool exchange);
std::uint64_t atomic_modify(void* address, atomic_form form, atomic_update update, std::uint64_t operand,
                            std::uint64_t expected = 0);
void fence(simt::scope scope);

// One instruction that needs an address aligned to its size.
void load_aligned(void* to, const void* from, std::size_t bytes);
void store_aligned(void* to, const void* from, std::size_t bytes);

// A bulk copy may take a vector of shared memory once its last writer and its latest readers have fenced.
void fence_for_copies();
void check_copied_vector(const uint4* shared, bool is_written);

[[gnu::const]] void* shared_memory();
[[gnu::const]] bool is_shared(const void* address);
[[gnu::const]] bool is_local(const void* address);

// Time and waiting.

void pause(unsigned nanoseconds = 0);
long long read_clock();
void wait_for_previous_kernel();
void let_next_kernel_start();
[[noreturn]] void trap();

// The host's side.

struct kernel_closure {
  const void* kernel;
  void (*invoke)(const void* arguments);
  const void* arguments;  // copied byte by byte, as the driver does
  std::size_t bytes, alignment;
};

struct launch_result {
  cudaError_t code;
  const char* cause;
};

launch_result launch(const kernel_closure& closure, const simt::launch_config& config);
device_info describe_device();
int resident_blocks(int threads, std::size_t shared_bytes);

}  // namespace lockstep::detail::engine
