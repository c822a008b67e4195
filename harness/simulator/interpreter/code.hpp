// Decoded code. Each instruction is decoded once, into a function that executes it for the lanes of a warp.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <vector>

#include "device/threads.hpp"
#include "ptx/syntax.hpp"

namespace lockstep::detail::ptx {

using namespace engine;

// One register in each lane. An instruction ignores the bits above its type, and of a predicate all but the lowest.
using row = std::array<std::uint64_t, 32>;
using word = std::uint64_t;

// A register of the running function or, with the top bit set, one of its constants.
using slot = std::uint32_t;
inline constexpr slot constant_slot = 1U << 31;
inline constexpr slot no_slot = ~slot{0};
inline constexpr lane_mask all_lanes = ~lane_mask{0};

// How undefined inputs make an instruction's outputs undefined.
enum class flow : std::uint8_t {
  computes,   // if any input is
  copies,     // the same, but a struct's padding may still be padding
  packs,      // if all inputs are
  selects,    // if the third input is, or the one that it chooses
  ands,       // if any is, unless another is zero
  ors,        // of predicates: if any is, unless another is true
  addresses,  // the first input must be defined, and the instruction itself sees to the rest
  own,        // the instruction itself sees to all
};

// What the analyses and the judge of races need to know of an instruction.
enum class role : std::uint8_t { other, branch, leave, call, load, store, atomic, fence };

// What a volatile load's value decides.
enum class decides : std::uint8_t { nothing, a_branch, its_loop };

class executor;
struct op;
using handler = std::function<void(executor&, const op&, lane_mask)>;

struct op {
  handler run;
  std::vector<slot> out, in;
  slot guard = no_slot;
  bool guard_negated = false;
  flow undefined_flow = flow::computes;
  role is = role::other;
  bool is_volatile = false;
  bool bypasses_l1 = false;  // a load that cannot find a stale copy there
  bool may_spill = false;    // a store that may only keep a value in local memory
  bool on_predicates = false;
  bool only_arrives = false;  // at a barrier
  const statement* source = nullptr;
  std::vector<std::uint32_t> targets;  // of a branch
  std::int32_t offset = 0;             // of a load or a store, from its first input
  std::uint8_t bytes = 0;              // of a load or a store

  // Set by analyse().
  std::uint32_t rank = 0;           // of lanes that have diverged, those at the lowest rank run first
  std::uint8_t unused_outputs = 0;  // of a vector load
  decides polls = decides::nothing;
  bool counts_as_plain = false;  // a volatile store in a kernel that has no flags
  bool may_be_invented = false;  // a load that the optimiser can have moved out of a branch
  bool is_data_write = false;    // a volatile store, or an exchange with no use for the old value, that raises no flag
  bool uses_old_value = false;   // an atomic whose result is read
  bool sets_bit_field = false;   // a load whose value only goes back, with some bits replaced
  std::uint16_t struct_before = 0, struct_after = 0;  // bytes on each side of a load's that are loaded along with it
};

struct byte_range {
  std::uint32_t begin = 0, bytes = 0;

  [[nodiscard]] bool holds(std::uint64_t start, std::uint64_t count) const {
    return start - begin < bytes && count <= bytes - (start - begin);
  }
};

// Places in a function's local memory, which also holds its parameters and those of its calls.
struct signature {
  std::vector<byte_range> results, parameters;
};

struct routine {
  const function* source = nullptr;
  std::vector<op> ops;
  std::vector<row> constants;
  std::uint32_t registers = 0, local_bytes = 0;
  signature own;
  std::vector<byte_range> addressable;  // local variables and parameters

  // With -G the first op marks what is undefined as the function starts: the local variables in memory, and its
  // outputs, which are the registers that may be read before they are written.
  bool marks_variables = false;
  std::uint32_t variable_bytes = 0;
  std::vector<std::uint32_t> first_reads;  // an op for each of those registers
};

// Orders the instructions for reconvergence, classifies the loads, and lets short-lived values share registers.
void analyse(routine& code);

}  // namespace lockstep::detail::ptx
