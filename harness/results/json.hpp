// Results and summaries as JSON text. docs/result-files.md describes both formats.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "results/json_node.hpp"
#include "results/result.hpp"

namespace lockstep::detail {

// One row a line, so that a new recording gives a diff that can be read.
std::string to_json(const result& contents);

// Throws std::invalid_argument, naming the place and the cause. Fields that it does not know are ignored.
result result_from_json(std::string_view text);
result result_from(const json_node& root);

// In quotes, and escaped.
std::string json_string(const std::string& text);

// The figures and tables derived from the results: what --format json prints, and what plots/ draws.
std::string summary_json(std::span<const result> results);

}  // namespace lockstep::detail
