// A JSON value with its path in the document, so that error messages can name it. All errors are std::invalid_argument.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lockstep::detail {

inline constexpr int deepest_nesting = 64;

class json_node {
 public:
  json_node(std::shared_ptr<const nlohmann::json> value, std::string place)
      : value_(std::move(value)), place_(std::move(place)) {}

  [[nodiscard]] const nlohmann::json& value() const { return *value_; }

  // A field that is null counts as absent.
  [[nodiscard]] std::optional<json_node> find(const char* field) const;
  [[nodiscard]] json_node at(const char* field) const;
  [[nodiscard]] std::vector<json_node> list(const char* field) const;  // empty when absent
  [[nodiscard]] std::string text_or(const char* field, const std::string& otherwise) const;
  [[nodiscard]] bool is_set(const char* field) const;

  // Both accept a JSON string or a JSON number, because NVBench writes its numbers as strings.
  [[nodiscard]] std::string text() const;
  [[nodiscard]] double number() const;

  [[noreturn]] void refuse(std::string_view cause) const;

 private:
  std::shared_ptr<const nlohmann::json> value_;
  std::string place_;
};

// Reads the bare NaN and Infinity that Google Benchmark writes as null.
json_node parse_json(std::string_view bytes);

}  // namespace lockstep::detail
