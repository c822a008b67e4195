// Plain characters for what a page, an editor or a keyboard makes of a number.
#pragma once

#include <string>
#include <string_view>

namespace lockstep::detail {

// Chinese and Japanese keyboards type full-width digits and signs.
std::string with_ascii_digits(std::string_view text);

// With "2^10" for an exponent that is set high, in Unicode or in HTML.
std::string with_carets(std::string_view text);

// Without what Markdown lets a cell borrow from HTML and LaTeX: line breaks, bold type and formulas.
std::string without_markup(std::string_view text);

// With plain characters for the digits, spaces, dashes and signs that a page or an editor puts into a number.
std::string plain_figure(std::string_view text);

}  // namespace lockstep::detail
