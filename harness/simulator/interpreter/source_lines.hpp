// Sites in device code, and their source lines. A site in host code is a return address. An instruction in a call
// frame, or a variable's declaration, gets a number that no host address has.
#pragma once

#include <string>

#include "device/interpreter_calls.hpp"
#include "interpreter/program.hpp"

namespace lockstep::detail::ptx {

inline constexpr std::uint64_t instruction_tag = 1ULL << 62, declaration_tag = 1ULL << 61;

// Gives the frame its sites, and keeps it for good.
const call_frame& keep_frame(call_frame made);

inline const void* site_at(const call_frame& frame, std::uint32_t index) {
  return pointer_to(instruction_tag | (frame.first_site + index) * 4);
}

inline bool is_in_frame(const void* site, const call_frame& frame) {
  return (number_of(site) - number_of(site_at(frame, 0))) / 4 < frame.code->ops.size();
}

inline const void* site_of_declaration(const variable& declared) {
  return pointer_to(declaration_tag | number_of(&declared));
}

inline const variable* declaration_at(const void* site) {
  return (number_of(site) & declaration_tag) != 0
             ? reinterpret_cast<const variable*>(number_of(site) & ~declaration_tag)
             : nullptr;
}

inline bool is_constant_variable(const void* site) {
  return declaration_at(site) != nullptr && declaration_at(site)->space == state_space::constant;
}

// The frame, and the index among its ops.
std::pair<const call_frame*, std::uint32_t> instruction_at(const void* site);
const op& op_at(const void* site);

// libcu++ makes an atomic on one or two bytes from a load and a compare-and-swap of their whole word.
bool is_in_emulated_atomic(const void* site);

// As the source spells it.
std::string variable_name(std::string_view symbol);

}  // namespace lockstep::detail::ptx
