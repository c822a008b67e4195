// What the addresses of the state spaces look like to a kernel. Global and constant addresses are the host's own.
#pragma once

#include <cstdint>

#include "ptx/syntax.hpp"

namespace lockstep::detail::ptx {

// The top byte of a generic address names its space. No host address has one.
inline constexpr std::uint64_t shared_window = 1ULL << 56, local_window = 2ULL << 56, parameter_window = 3ULL << 56;

// An index may take an address a little below its window.
constexpr std::uint64_t window_of(std::uint64_t generic) { return (generic + (1ULL << 40)) & (0xffULL << 56); }

// A shared address holds an offset in the block's memory, then the number of the variable that it was derived from, so
// that an overrun into the next variable shows, and then another block's rank in the cluster plus one.
inline constexpr unsigned shared_offset_bits = 18, shared_rank_shift = 28;
inline constexpr std::uint32_t most_shared_variables = (1U << (shared_rank_shift - shared_offset_bits)) - 2;

// A parameter's address holds an offset among the kernel's parameters, and above that the number of the one that it was
// derived from.
inline constexpr unsigned parameter_offset_bits = 24;

// A local address holds an offset in a function's frame, and above that the depth of the frame in the call stack.
inline constexpr unsigned local_offset_bits = 20;
inline constexpr std::uint32_t deepest_call = 2048;

constexpr std::uint32_t local_address(std::uint32_t depth, std::uint32_t offset) {
  return ((depth + 1) << local_offset_bits) + offset;
}

}  // namespace lockstep::detail::ptx
