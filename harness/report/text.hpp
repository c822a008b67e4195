// Results as Markdown and CSV. Names from a file are escaped, so that they never act as markup, a spreadsheet formula
// or a terminal code.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "model/result.hpp"
#include "report/options.hpp"
#include "report/tables.hpp"

namespace lockstep::detail {

std::string markdown_text(std::string_view text);

// For text that starts a line, where a few more characters begin a list, a heading or a rule.
std::string markdown_paragraph(std::string_view text);

std::string csv_field(std::string_view text);

std::string to_markdown(const table& shown);
std::string to_markdown(std::span<const result> results, const report_options& options = {});

// One figure a line.
std::string to_csv(std::span<const result> results);

}  // namespace lockstep::detail
