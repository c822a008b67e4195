#include "storage/json_node.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <stdexcept>

#include "support/strings.hpp"
#include "support/unicode.hpp"

namespace lockstep::detail {
namespace {

using nlohmann::json;

std::size_t length_of_non_finite(std::string_view rest) {
  for (const std::string_view token : {"NaN", "-NaN", "Infinity", "-Infinity"}) {
    if (rest.starts_with(token)) return token.size();
  }
  return 0;
}

// Replaces NaN and Infinity with null. It also refuses deep nesting, before the parser builds a tree for it.
std::string with_nulls_for_non_finite(std::string_view text) {
  std::string strict;
  strict.reserve(text.size());
  bool quoted = false;
  int depth = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (quoted && c == '\\' && i + 1 < text.size()) {
      strict += text[i++];
    } else if (c == '"') {
      quoted = !quoted;
    } else if (!quoted && (c == '[' || c == '{') && ++depth > deepest_nesting) {
      throw std::invalid_argument(fmt::format("it is nested more than {} levels deep", deepest_nesting));
    } else if (!quoted && (c == ']' || c == '}')) {
      --depth;
    } else if (!quoted && (c == 'N' || c == 'I' || c == '-') && length_of_non_finite(text.substr(i)) > 0) {
      i += length_of_non_finite(text.substr(i)) - 1;
      strict += "null";
      continue;
    }
    strict += text[i];
  }
  return strict;
}

}  // namespace

std::optional<json_node> json_node::find(const char* field) const {
  const auto found = value_->find(field);
  if (found == value_->end() || found->is_null()) return std::nullopt;
  return json_node({value_, &*found}, place_.empty() ? field : place_ + "." + field);
}

json_node json_node::at(const char* field) const {
  std::optional<json_node> found = find(field);
  if (!found) refuse(fmt::format("has no \"{}\"", field));
  return *std::move(found);
}

std::vector<json_node> json_node::list(const char* field) const {
  std::vector<json_node> items;
  const std::optional<json_node> found = find(field);
  if (!found) return items;
  if (!found->value().is_array()) found->refuse("should be a list");
  for (const json& item : found->value()) {
    items.push_back({{value_, &item}, fmt::format("{}[{}]", found->place_, items.size())});
  }
  return items;
}

std::string json_node::text_or(const char* field, const std::string& otherwise) const {
  const std::optional<json_node> found = find(field);
  return found ? found->text() : otherwise;
}

bool json_node::is_set(const char* field) const {
  const std::optional<json_node> found = find(field);
  if (found && !found->value().is_boolean()) found->refuse("should be true or false");
  return found && found->value().get<bool>();
}

std::string json_node::text() const {
  if (value_->is_number_integer()) return value_->dump();  // a double would round a large one
  if (value_->is_number()) return fmt::format("{}", number());
  if (!value_->is_string()) refuse("should be text");
  return value_->get<std::string>();
}

double json_node::number() const {
  if (value_->is_number()) return value_->get<double>();
  const std::optional<double> parsed = value_->is_string() ? parse_number(value_->get<std::string>()) : std::nullopt;
  if (!parsed) refuse("should be a number");
  return *parsed;
}

void json_node::refuse(std::string_view cause) const {
  throw std::invalid_argument(fmt::format("{} {}", place_.empty() ? "it" : place_, cause));
}

json_node parse_json(std::string_view bytes) {
  const std::string text = as_utf8(bytes);
  if (text.empty()) throw std::invalid_argument("it is empty");
  try {
    return {std::make_shared<const json>(json::parse(with_nulls_for_non_finite(text))), ""};
  } catch (const json::exception& error) {
    // The library's message starts with a code of its own, and may end with raw bytes from the file.
    std::string_view cause = error.what();
    cause.remove_prefix(cause.find("] ") + 2);
    throw std::invalid_argument(fmt::format("it is not JSON in UTF-8: {}", cause.substr(0, cause.find("; last read"))));
  }
}

}  // namespace lockstep::detail
