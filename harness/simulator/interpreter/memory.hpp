// From the addresses of a warp's lanes to checked places in memory.
#pragma once

#include "device/interpreter_calls.hpp"
#include "interpreter/decoder.hpp"
#include "interpreter/undefined.hpp"

namespace lockstep::detail::ptx {

// The same for each lane of an instruction.
struct access_shape {
  state_space space;
  access_kind kind;
  std::uint32_t bytes;
  std::uint32_t alignment = bytes;
  // An atomic on one or two bytes becomes an atomic load and a compare-and-swap of their whole word, which may jut out
  // of the object.
  bool may_be_widened = false;
};

// Lanes in none of the masks have a kernel parameter or registered host memory, where only bounds are checked.
struct places {
  std::array<std::byte*, 32> at;
  lane_mask shared = 0, global = 0, local = 0;
  actor_id oldest_actor = 0;  // what the shadow says of earlier ones is about other allocations

  [[nodiscard]] lane_mask checked() const { return shared | global; }
};

// Reports an address that is out of bounds or misaligned.
void locate(executor& x, const access_shape& shape, const row& bases, std::uint64_t offset, lane_mask mask,
            places& found);
places locate_one(executor& x, const access_shape& shape, std::uint64_t address, unsigned lane);

// Adds the request to the launch's counters.
void count_traffic(executor& x, const access_shape& shape, const places& found);

// Zeros, as the driver writes them.
void clear_memory(void* start, std::size_t bytes);
void forget_writes(std::size_t offset, std::size_t bytes);
void forget_accesses(std::size_t offset, std::size_t bytes);

// 0 if any of the bytes is written.
origin_id origin_of_bytes(executor& x, const places& found, unsigned lane, std::size_t skipped, std::size_t bytes);
// For a store of a value with this origin.
void set_origin_of_bytes(executor& x, const places& found, unsigned lane, std::size_t skipped, std::size_t bytes,
                         origin_id origin);

// Host memory that cudaHostRegister has opened to kernels: the size for each start.
std::map<std::uintptr_t, std::size_t>& registered_host_memory();
// The start and the size of the range that holds an address, or zeros.
std::pair<std::uintptr_t, std::size_t> registered_range_at(std::uintptr_t address);

}  // namespace lockstep::detail::ptx
