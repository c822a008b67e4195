// Small steps in taking text apart.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace lockstep::detail::sass {

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r'; }
inline bool is_word_character(char c) { return is_digit(c) || c == '_' || ((c | 32) >= 'a' && (c | 32) <= 'z'); }
inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

inline std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

// Takes the prefix off, if it is there.
inline bool consume(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

// Takes off all up to the first separator, and that too.
inline std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(taken.size() + (taken.size() < text.size() ? 1 : 0));
  return taken;
}

// The pieces between the separators, without the empty ones.
inline std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    const std::string_view piece = text.substr(0, text.find_first_of(separators));
    if (!piece.empty()) pieces.push_back(piece);
    text.remove_prefix(piece.empty() ? 1 : piece.size());
  }
  return pieces;
}

template <class Words>
std::string joined(const Words& words) {
  std::string text;
  for (const auto& word : words) text.append(text.empty() ? "" : ", ").append(word);
  return text;
}

// Nothing unless the whole text is a number.
inline std::optional<std::uint64_t> to_number(std::string_view text, int base = 10) {
  if (base == 16) consume(text, "0x");
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

// An instruction's text, in its three parts.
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

// 90 for "sm_90a", and 0 for what is not the name of an architecture.
inline int architecture_number(std::string_view name) {
  if (!consume(name, "sm_")) return 0;
  if (name.ends_with('a') || name.ends_with('f')) name.remove_suffix(1);
  return name.size() > 4 ? 0 : static_cast<int>(to_number(name).value_or(0));
}

// Puts sm_90 before sm_100.
struct by_generation {
  bool operator()(std::string_view one, std::string_view other) const {
    return std::pair(architecture_number(one), one) < std::pair(architecture_number(other), other);
  }
};

inline std::uint64_t digest_of(std::string_view bytes, std::uint64_t seed = 0) {
  return std::hash<std::string_view>{}(bytes) + seed * 0x9e3779b97f4a7c15U;
}

}  // namespace lockstep::detail::sass
