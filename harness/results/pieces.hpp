// Splitting the lists that options hold, such as BLOCK=64,128.
#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace lockstep::detail {

// The pieces between the separators, without the spaces around them.
inline std::vector<std::string> pieces_of(const std::string& text, char separator) {
  std::vector<std::string> pieces(1);
  for (const char c : text) {
    if (c == separator) {
      pieces.emplace_back();
    } else if (c != ' ' || !pieces.back().empty()) {
      pieces.back() += c;
    }
  }
  for (std::string& piece : pieces) piece.erase(piece.find_last_not_of(' ') + 1);
  return pieces;
}

// Throws std::invalid_argument, naming the option, unless the text has one equals sign.
inline std::pair<std::string, std::string> name_and_value(const std::string& text, const char* option) {
  const std::vector<std::string> sides = pieces_of(text, '=');
  if (sides.size() != 2) throw std::invalid_argument(fmt::format("{} {}: write a name, = and a value", option, text));
  return {sides[0], sides[1]};
}

}  // namespace lockstep::detail
