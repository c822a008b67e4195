// Results as Markdown and CSV. Whatever a file calls things stays text: never markup, a formula or a terminal code.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "results/result.hpp"
#include "results/tables.hpp"

namespace lockstep::detail {

// Control characters become spaces.
std::string printable(std::string_view text);

std::string markdown_text(std::string_view text);

// For text that starts a line, where a few more characters begin a list, a heading or a rule.
std::string markdown_paragraph(std::string_view text);

std::string csv_field(std::string_view text);

std::string to_markdown(const table& shown);
std::string to_markdown(std::span<const result> results);

// One figure a line.
std::string to_csv(std::span<const result> results);

}  // namespace lockstep::detail
