// The steps of an asynchronous copy, which tensor copies and memory barriers share.
#pragma once

#include "interpreter/memory.hpp"

namespace lockstep::detail::ptx {

word address_in(const executor& x, const op& self, const memory_operand& at, unsigned lane);

inline std::uint32_t number_in(const executor& x, slot source, unsigned lane) {
  return static_cast<std::uint32_t>(x[source][lane]);
}

// Those that the thread has not yet waited for.
std::vector<started_copy>& copies_of(executor& x, unsigned lane);

// After a wait, the copy's target is defined.
void land(const started_copy& copy);

// These check both sides and move the bytes. What a source lacks is filled with zeros.
void copy_bulk_to_shared(executor& x, unsigned lane, const places& to, const places& from, std::uint32_t bytes,
                         std::uint32_t source_bytes);
void copy_bulk_to_global(executor& x, unsigned lane, const places& to, const places& from, std::uint32_t bytes);

// The operand that names the blocks which a multicast copy goes to. Empty for any other copy.
std::optional<std::size_t> take_multicast(decoder& d, std::size_t operand_index);

// Calls copy(target, barrier) with those two shared addresses: once as they are, or for each block of a multicast.
void for_each_receiver(executor& x, const op& self, unsigned lane, const memory_operand& target,
                       const memory_operand& barrier, std::optional<std::size_t> multicast,
                       const std::function<void(word, word)>& copy);

// The thread will wait for its copy from this shared memory as part of a group.
void complete_in_group(executor& x, unsigned lane, std::byte* shared, std::uint32_t bytes);

// cp.async.bulk.tensor
void decode_tensor_copy(decoder& d);

}  // namespace lockstep::detail::ptx
