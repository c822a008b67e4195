#include "support/strings.hpp"

#include <fmt/ranges.h>

#include <cctype>
#include <stdexcept>

namespace lockstep::detail {

bool is_digits(std::string_view text) { return !text.empty() && std::ranges::all_of(text, is_digit); }

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> all) {
  return std::ranges::count(all, text) > 0;
}

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

std::string_view trimmed(std::string_view text, std::string_view characters) {
  text.remove_prefix(std::min(text.find_first_not_of(characters), text.size()));
  return text.substr(0, text.find_last_not_of(characters) + 1);
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  for (std::size_t at = text.find_first_not_of(separators); at != std::string_view::npos;) {
    const std::size_t end = text.find_first_of(separators, at);
    pieces.push_back(text.substr(at, end - at));
    at = text.find_first_not_of(separators, end);
  }
  return pieces;
}

std::vector<std::string> pieces_of(std::string_view text, char separator) {
  std::vector<std::string> pieces(std::ranges::count(text, separator) + 1);
  for (std::string& piece : pieces) piece = trimmed(take_until(text, separator), " ");
  return pieces;
}

std::pair<std::string, std::string> name_and_value(const std::string& text, const char* option) {
  const std::vector<std::string> sides = pieces_of(text, '=');
  if (sides.size() != 2) throw std::invalid_argument(fmt::format("{} {}: write a name, = and a value", option, text));
  return {sides[0], sides[1]};
}

std::string join(const std::vector<std::string>& words, const char* between) {
  return fmt::format("{}", fmt::join(words, between));
}

std::string lower(std::string_view text) {
  std::string small(text);
  for (char& c : small) c = is_upper(c) ? static_cast<char>(c - 'A' + 'a') : c;
  return small;
}

std::string replaced(std::string_view text,
                     std::initializer_list<std::pair<std::string_view, std::string_view>> changes) {
  std::string made;
  while (!text.empty()) {
    const auto* found = changes.begin();
    while (found != changes.end() && !(found->first[0] == text[0] && text.starts_with(found->first))) ++found;
    made += found == changes.end() ? text.substr(0, 1) : found->second;
    text.remove_prefix(found == changes.end() ? 1 : found->first.size());
  }
  return made;
}

std::string printable(std::string_view text) {
  std::string plain(text);
  std::ranges::replace_if(plain, [](unsigned char c) { return std::iscntrl(c) != 0; }, ' ');
  return plain;
}

std::string count_of(std::size_t count, const char* one, const char* many) {
  return fmt::format("{} {}", count, count == 1 ? one : many);
}

std::optional<double> parse_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

}  // namespace lockstep::detail
