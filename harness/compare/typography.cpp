#include "compare/typography.hpp"

#include <algorithm>
#include <utility>

#include "compare/latex_text.hpp"
#include "compare/words.hpp"
#include "support/strings.hpp"

namespace lockstep::detail {

std::string with_ascii_digits(view text) {
  if (!contains(text, "\xEF\xBC")) return std::string(text);
  return replaced(text, {{"０", "0"},
                         {"１", "1"},
                         {"２", "2"},
                         {"３", "3"},
                         {"４", "4"},
                         {"５", "5"},
                         {"６", "6"},
                         {"７", "7"},
                         {"８", "8"},
                         {"９", "9"},
                         {"．", "."},
                         {"，", ","},
                         {"％", "%"},
                         {"－", "-"},
                         {"＋", "+"}});
}

std::string with_carets(view text) {
  constexpr std::pair<view, char> raised[] = {{"⁰", '0'}, {"¹", '1'}, {"²", '2'}, {"³", '3'}, {"⁴", '4'}, {"⁵", '5'},
                                              {"⁶", '6'}, {"⁷", '7'}, {"⁸", '8'}, {"⁹", '9'}, {"⁻", '-'}};
  std::string plain;
  for (bool is_raised = false; !text.empty();) {
    const auto* found = std::ranges::find_if(raised, [&](const auto& one) { return text.starts_with(one.first); });
    const bool was_raised = std::exchange(is_raised, found != std::end(raised));
    if (is_raised && !was_raised) plain += '^';
    plain += is_raised ? found->second : text[0];
    text.remove_prefix(is_raised ? found->first.size() : 1);
  }
  return contains(plain, "<sup>") ? replaced(plain, {{"<sup>", "^"}, {"</sup>", ""}}) : plain;
}

std::string without_markup(view text) {
  if (text.find_first_of("$<") == nowhere) return std::string(text);
  // Two spaces, since one between digits would part the thousands.
  return replaced(with_formulas_as_text(text), {{"<br>", "  "},
                                                {"<br/>", "  "},
                                                {"<br />", "  "},
                                                {"<b>", ""},
                                                {"</b>", ""},
                                                {"<u>", ""},
                                                {"</u>", ""},
                                                {"<strong>", ""},
                                                {"</strong>", ""}});
}

std::string plain_figure(view text) {
  return replaced(with_ascii_digits(without_markup(text)), {{"\u2248", "~"},
                                                            {"\u039C", "u"},
                                                            {"\u00A0", " "},
                                                            {"\u202F", " "},
                                                            {"\u2009", " "},
                                                            {"&nbsp;", " "},
                                                            {"\u2212", "-"},
                                                            {"\u2013", "-"},
                                                            {"\u2014", "-"},
                                                            {"\u00B5", "u"},
                                                            {"\u03BC", "u"},
                                                            {"\u00D7", "x"},
                                                            {"\u00B1", "+-"},
                                                            {"+/-", "+-"},
                                                            {"\uFF08", "("},
                                                            {"\uFF09", ")"},
                                                            {"**", ""}});
}

}  // namespace lockstep::detail
