// Instructions taken apart into what they are and which registers they use.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "sass/kernel.hpp"
#include "sass/opcodes.hpp"

namespace lockstep::detail::sass {

// Every register file in one numbering: R, UR, P, UP and B.
using register_id = std::uint16_t;
inline constexpr register_id first_uniform = 256, first_predicate = 512, first_uniform_predicate = 520,
                             first_barrier = 528, register_count = 544;

std::string register_name(register_id id);

// What is known about the predicates, such as "P0 is false". Bit 2n says that predicate n is true, and bit 2n + 1 that
// it is false.
using facts = std::uint32_t;
inline constexpr facts uniform_facts = 0xffff0000;
constexpr facts opposite(facts known) { return (known & 0x55555555) << 1 | (known >> 1 & 0x55555555); }

class register_list {
 public:
  bool push_back(register_id id) {
    if (size_ == ids_.size()) return false;
    ids_[size_++] = id;
    return true;
  }
  const register_id* begin() const { return ids_.data(); }
  const register_id* end() const { return ids_.data() + size_; }
  std::size_t size() const { return size_; }
  register_id operator[](std::size_t i) const { return ids_[i]; }
  bool operator==(const register_list&) const = default;

 private:
  std::array<register_id, 15> ids_{};
  std::uint16_t size_ = 0;
};

struct operation {
  const instruction* source = nullptr;
  // A digest of everything but the numbers of its registers and its targets.
  std::uint64_t shape = 0;
  register_list reads;  // the guard comes first
  register_list writes;
  std::vector<std::size_t> targets;  // the operations whose addresses it holds
  facts guard = 0;
  facts overwritten = 0;  // the facts about the predicates that it writes
  opcode_meaning meaning;
  // It may read and write any register and any memory. Its registers are then part of its shape.
  bool is_opaque = false;
  // Its encoding holds an address or an offset that the shape and the targets already stand for.
  bool holds_address = false;
  bool may_fall_through = true;
};

// One operation for each instruction except NOPs, which only carry control bits. With `with_data`, the data that an
// instruction refers to is part of its shape.
std::vector<operation> decode(const kernel& function, bool with_data);

// The bytes that an LDL or STL touches, from the register that it reads as its address.
struct local_range {
  register_id base;
  std::uint64_t begin, end;
};
std::optional<local_range> local_range_of(const operation& one);

// The instruction as a diff shows it: with names for its data, and with `label` for the address that it holds.
std::string readable_text(const kernel& function, const operation& one, bool with_data, const std::string& label);

}  // namespace lockstep::detail::sass
