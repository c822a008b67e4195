// One reservation of address space holds shared memory, global memory and their shadows, so that
// an address tells what it is by a subtraction. Only the pages that are touched take memory.
#pragma once

#include <cstddef>
#include <cstdint>

namespace lockstep::detail::engine {

inline constexpr std::size_t page_bytes = 4096;
inline constexpr std::size_t most_threads = std::size_t{1} << 19;
inline constexpr std::size_t most_blocks = std::size_t{1} << 13;
inline constexpr std::size_t most_shared_bytes = std::size_t{256} << 10;
inline constexpr std::size_t most_memory_bytes = std::size_t{16} << 30;

inline constexpr std::size_t shared_slot_bytes = 2 * most_shared_bytes;  // half of it is margin
inline constexpr std::size_t shared_span = most_blocks * shared_slot_bytes;
inline constexpr std::size_t global_span = 8 * most_memory_bytes;
// Shared memory and then global memory. An `offset` anywhere in the simulator counts from the start of this.
inline constexpr std::size_t checked_span = shared_span + global_span;

// The lowest bit says whether the access writes.
enum class access_kind : std::uint8_t {
  read,
  write,
  atomic_read,
  atomic_write,
  block_atomic_read,
  block_atomic_write,
  split  // only in a word's cell: each of its bytes has a cell of its own
};

constexpr bool writes(access_kind kind) { return (static_cast<unsigned>(kind) & 1) != 0; }
constexpr bool is_plain(access_kind kind) { return kind <= access_kind::write; }

// An actor is whatever makes accesses: a block of a launch, a copy or a fill. Actors are numbered in the order in which
// their operations start, so one comparison with a `floor` shows that all earlier ones have ended. 0 is nobody.
using actor_id = std::uint32_t;

struct access_record {
  actor_id actor;
  std::uint32_t time;  // on the clock of the thread's warp
  std::uint32_t kind : 3;
  std::uint32_t rank : 10;
  std::uint32_t site : 19;
};

// What is remembered of one word or byte: the last plain write, and two of the reads and atomics since.
struct shadow_cell {
  access_record write;
  access_record since[2];
};

// What is known of each byte of shared and global memory.
enum class byte_state : std::uint8_t { unwritten, written, awaits_copy, holds_undefined };

struct allocation_state;

struct address_space {
  // Until the reservation is made this lies outside of user space, so no address matches.
  std::uintptr_t checked = std::uintptr_t{1} << 63;
  shadow_cell* words = nullptr;
  shadow_cell* bytes = nullptr;
  byte_state* states = nullptr;
  allocation_state** pages = nullptr;
};

inline constinit address_space space;

// Zeroed memory that takes room only where it is touched.
void* reserve(std::size_t bytes);

void reserve_address_space();

// Gives the pages of a range of global memory, and of its shadows, back to the system.
void release_pages(std::size_t offset, std::size_t bytes);

inline std::uintptr_t number_of(const volatile void* address) { return reinterpret_cast<std::uintptr_t>(address); }
inline std::size_t offset_of(const volatile void* address) { return number_of(address) - space.checked; }
inline byte_state* states_at(const volatile void* address) { return space.states + offset_of(address); }

inline std::byte* pointer_to(std::uintptr_t number) { return reinterpret_cast<std::byte*>(number); }

// What fresh memory holds: a large negative number as an integer, a float or a double.
inline constexpr int poison = 0xf7;

}  // namespace lockstep::detail::engine
