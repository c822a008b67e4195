// Writes JSON as text, for the small documents. A file that includes nlohmann/json takes seconds longer to compile.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace lockstep::detail {

// In quotes, and escaped.
std::string json_string(const std::string& text);

// An array of strings.
std::string json_strings(const std::vector<std::string>& texts);

// The items and the members' values are JSON already. `between` may add a line break to the comma.
std::string json_array(const std::vector<std::string>& items, const char* between = ",");
using json_members = std::vector<std::pair<std::string, std::string>>;
std::string json_object(const json_members& members, const char* between = ",");

template <class Integer>
std::string json_integer(const std::optional<Integer>& value) {
  return value ? std::to_string(*value) : "null";
}

}  // namespace lockstep::detail
