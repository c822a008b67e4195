// Tables as LaTeX that needs no package. The words around them become comments, so a paper can \input the text.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "model/result.hpp"
#include "report/options.hpp"

namespace lockstep::detail {

// One line.
std::string latex_comment(std::string_view text);

// A tabular after an empty line and a comment with its title; nothing for a table without lines.
std::string to_latex(const table& shown);

std::string to_latex(std::span<const result> results, const report_options& options = {});

}  // namespace lockstep::detail
