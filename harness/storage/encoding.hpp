// Any part of a result as JSON, for result files and summaries alike.
#pragma once

#include <nlohmann/json.hpp>

#include <algorithm>
#include <concepts>
#include <numeric>
#include <string>
#include <type_traits>

#include "storage/stored_fields.hpp"

namespace lockstep::detail::stored {

using nlohmann::json;

inline packed_samples pack(const std::vector<std::int64_t>& times) {
  packed_samples packed{.least = times.empty() ? 0 : std::ranges::min(times)};
  for (const std::int64_t time : times) packed.step = std::gcd(packed.step, time - packed.least);
  packed.step = std::max<std::int64_t>(packed.step, 1);
  for (const std::int64_t time : times) packed.steps.push_back((time - packed.least) / packed.step);
  return packed;
}

template <class T>
concept name_map = requires { typename T::mapped_type; };
template <class T>
concept list = requires(T items) { items.emplace_back(); };
template <class T>
concept nullable = requires(T value) { value.has_value(); };

// It takes a copy because stored::fields, which also serves for reading, needs a mutable value.
template <class T>
json encode(T value) {
  if constexpr (std::is_arithmetic_v<T> || std::same_as<T, std::string>) {
    return value;
  } else if constexpr (std::is_enum_v<T>) {
    return names(value).at(static_cast<std::size_t>(value));
  } else if constexpr (nullable<T>) {
    return value ? encode(*value) : json();
  } else if constexpr (std::same_as<T, std::vector<std::int64_t>>) {
    return encode(pack(value));
  } else if constexpr (list<T>) {
    json array = json::array();
    for (auto& item : value) array.push_back(encode(std::move(item)));
    return array;
  } else if constexpr (name_map<T>) {
    json object = json::object();
    for (auto& [name, item] : value) object[name] = encode(std::move(item));
    return object;
  } else {
    json object = json::object();
    fields(value, [&]<class Field>(const char* name, Field& member, auto... absent) {
      if (sizeof...(absent) == 0 || member != Field{}) object[name] = encode(std::move(member));
    });
    return object;
  }
}

inline std::string dump(const json& value) { return value.dump(-1, ' ', false, json::error_handler_t::replace); }

inline std::string one_a_line(const json& array) {
  std::string lines;
  for (const json& item : array) lines += (lines.empty() ? "" : ",\n") + dump(item);
  return "[\n" + lines + "\n]";
}

}  // namespace lockstep::detail::stored
