// An instruction's text, split into its guard predicate, its opcode and its operands.
#pragma once

#include <string_view>

#include "support/strings.hpp"

namespace lockstep::detail::sass {

struct instruction_words {
  std::string_view guard;     // "!P0"
  std::string_view opcode;    // "LDG.E.64"
  std::string_view operands;  // "R2, [R4.64]"

  explicit instruction_words(std::string_view text) {
    if (consume(text, "@")) guard = take_until(text, ' ');
    opcode = take_until(text, ' ');
    operands = text;
  }
  std::string_view family() const { return opcode.substr(0, opcode.find('.')); }
};

}  // namespace lockstep::detail::sass
