#include "storage/json_text.hpp"

#include "storage/encoding.hpp"
#include "support/strings.hpp"

namespace lockstep::detail {

std::string json_string(const std::string& text) { return stored::dump(text); }

std::string json_strings(const std::vector<std::string>& texts) { return stored::dump(stored::encode(texts)); }

std::string json_array(const std::vector<std::string>& items, const char* between) {
  return "[" + join(items, between) + "]";
}

std::string json_object(const json_members& members, const char* between) {
  std::vector<std::string> pieces;
  for (const auto& [name, value] : members) pieces.push_back(json_string(name) + ":" + value);
  return "{" + join(pieces, between) + "}";
}

}  // namespace lockstep::detail
