// What each opcode does with its operands, with memory and with control. NVIDIA does not document this; the tests hold
// it to the life ranges that nvdisasm prints.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace lockstep::detail::sass {

// What an instruction may read or change besides registers. Two instructions must keep their order if one changes what
// the other reads or changes.
enum state : std::uint8_t {
  global_memory = 1,
  shared_memory = 2,
  local_memory = 4,
  visibility = 8,    // of other threads' writes; a load that may be an acquire alters it
  convergence = 16,  // which lanes run together
  all_state = 31,
};

// Which of the first operands are written.
enum class results : std::uint8_t {
  none,
  first,
  first_two,
  all_but_last,
  value,           // one register, and the predicates on either side of it
  before_address,  // those before the first in brackets
};

enum class transfer : std::uint8_t { none, branch, indirect_branch, call, return_to_caller, exit };

struct opcode_meaning {
  results written = results::value;
  // The registers in each operand that is neither a predicate nor an address. The last digit repeats.
  std::string_view widths = "1";
  // The same for the addresses.
  std::string_view address_widths = "1";
  std::uint8_t observes = 0;
  std::uint8_t alters = 0;
  bool crosses_lanes = false;
  transfer control = transfer::none;
};

// Nothing for an opcode, or a form of one, that is not understood.
std::optional<opcode_meaning> meaning_of(std::string_view opcode);

// Whether the table holds for this architecture.
inline bool is_understood(int architecture) { return architecture >= 70 && architecture <= 121; }

}  // namespace lockstep::detail::sass
