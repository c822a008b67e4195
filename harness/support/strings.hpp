// Small operations on text.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace lockstep::detail {

// These are about ASCII, whatever the locale.
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
constexpr bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
constexpr bool is_letter(char c) { return is_upper(c) || is_lower(c); }
constexpr bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r'; }
constexpr bool is_word_character(char c) { return is_digit(c) || is_letter(c) || c == '_'; }

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

bool is_digits(std::string_view text);
bool is_one_of(std::string_view text, std::initializer_list<std::string_view> all);

// Without the blanks, or the given characters, at both ends.
std::string_view trimmed(std::string_view text);
std::string_view trimmed(std::string_view text, std::string_view characters);

// Removes the prefix from the text if it is there, and returns whether it was.
inline bool consume(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

// Returns the text before the first separator, and removes that and the separator.
inline std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(taken.size() + (taken.size() < text.size() ? 1 : 0));
  return taken;
}

// The pieces between any of the separators, without the empty ones.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

// The items of a list such as "64, 128", without the spaces around them. Empty items are kept.
std::vector<std::string> pieces_of(std::string_view text, char separator);

// The two sides of NAME=VALUE. Throws std::invalid_argument, naming the option, unless the text has one equals sign.
std::pair<std::string, std::string> name_and_value(const std::string& text, const char* option);

std::string join(const std::vector<std::string>& words, const char* between);
std::string comma_separated(const auto& words) { return join({words.begin(), words.end()}, ", "); }

std::string lower(std::string_view text);

// Makes all the replacements in one pass. Where several match at one place, the first in the list is made.
std::string replaced(std::string_view text,
                     std::initializer_list<std::pair<std::string_view, std::string_view>> changes);

// Control characters become spaces, so that a name from a file cannot send codes to the terminal.
std::string printable(std::string_view text);

// Such as "1 row" or "3 rows".
std::string count_of(std::size_t count, const char* one, const char* many);
inline std::string rows_text(std::size_t count) { return count_of(count, "row", "rows"); }

// Both return nothing unless the whole text is one number.
std::optional<double> parse_number(std::string_view text);
inline std::optional<std::uint64_t> to_number(std::string_view text, int base = 10) {
  if (base == 16) consume(text, "0x");
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

}  // namespace lockstep::detail
