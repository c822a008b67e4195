// The words of a heading or a name, by which tables and measurements are matched.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "support/strings.hpp"

namespace lockstep::detail {

using view = std::string_view;
inline constexpr auto nowhere = view::npos;

// The bytes of a character beyond ASCII count as part of a word.
constexpr bool is_in_word(char c) { return is_letter(c) || is_digit(c) || static_cast<unsigned char>(c) >= 0x80; }

// In lower case: "cub::DeviceScan" gives cub, device and scan.
inline std::vector<std::string> words_of(view text) {
  std::vector<std::string> words;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (!is_in_word(text[i])) continue;
    if (i == 0 || !is_in_word(text[i - 1]) || (is_lower(text[i - 1]) && is_upper(text[i]))) words.emplace_back();
    words.back() += lower(text.substr(i, 1));
  }
  return words;
}

inline bool has_word(view text, std::initializer_list<view> wanted) {
  return std::ranges::any_of(words_of(text), [&](const std::string& word) { return is_one_of(word, wanted); });
}

}  // namespace lockstep::detail
