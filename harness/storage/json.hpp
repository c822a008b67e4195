// Result files as JSON text. docs/result-files.md describes the format.
#pragma once

#include <string>
#include <string_view>

#include "model/result.hpp"
#include "storage/json_node.hpp"

namespace lockstep::detail {

// One row a line, so that a new recording gives a diff that can be read.
std::string to_json(const result& contents);

// Throws std::invalid_argument, naming the place and the cause. Fields that it does not know are ignored.
result result_from_json(std::string_view text);
result result_from(const json_node& root);

}  // namespace lockstep::detail
