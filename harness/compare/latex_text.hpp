// From LaTeX's source to the text that it prints.
#pragma once

#include <string>
#include <string_view>

namespace lockstep::detail {

// Takes an argument such as {...} off the front, if there is one, and gives its contents.
std::string_view take_argument(std::string_view& text, std::string_view brackets = "{}");

// Takes a command off the front, and gives what follows its backslash: a run of letters, or one other character.
std::string_view take_command(std::string_view& text);

// A macro of the author's own, such as \ours, stands for its name.
std::string latex_text(std::string_view text);

// For Markdown, which has LaTeX only between dollar signs.
std::string with_formulas_as_text(std::string_view text);

}  // namespace lockstep::detail
