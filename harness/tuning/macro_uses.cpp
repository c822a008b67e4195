#include "tuning/macro_uses.hpp"

#include <algorithm>

#include "support/strings.hpp"

namespace lockstep::detail {
namespace {

// The length of the comment, literal, word or other character at the start.
std::size_t token_length(std::string_view text) {
  if (text.starts_with("//")) return text.find('\n');
  if (text.starts_with("/*")) return std::min(text.find("*/", 2), text.size()) + 2;
  std::size_t end = 1;
  if (text[0] == '"' || text[0] == '\'') {
    while (end < text.size() && text[end] != text[0] && text[end] != '\n') end += text[end] == '\\' ? 2 : 1;
    return end + 1;
  }
  const auto goes_on = [&](char c) { return is_word_character(c) || (c == '\'' && is_digit(text[0])); };
  while (is_word_character(text[0]) && end < text.size() && goes_on(text[end])) ++end;
  return end;
}

}  // namespace

void count_uses(std::string_view macro, std::string_view source, macro_uses& uses) {
  if (!contains(source, macro)) return;
  for (std::string_view word_before; !source.empty();) {
    const std::string_view token = source.substr(0, token_length(source));
    source.remove_prefix(token.size());
    if (token == macro) {
      const bool is_test = is_one_of(word_before, {"ifdef", "ifndef", "elifdef", "elifndef", "defined"});
      if (word_before != "undef") ++(is_test ? uses.tests : word_before == "define" ? uses.definitions : uses.of_value);
    }
    if (is_word_character(token[0])) word_before = token;
  }
}

}  // namespace lockstep::detail
