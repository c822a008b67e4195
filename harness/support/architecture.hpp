// The names of GPU architectures, such as sm_90 and sm_100a.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "support/strings.hpp"

namespace lockstep::detail {

// 90 for "sm_90a", and 0 for what is not the name of an architecture.
inline int architecture_number(std::string_view name) {
  if (!consume(name, "sm_")) return 0;
  if (name.ends_with('a') || name.ends_with('f')) name.remove_suffix(1);
  return name.size() > 4 ? 0 : static_cast<int>(to_number(name).value_or(0));
}

inline void require_architecture(const std::string& name) {
  if (architecture_number(name) != 0) return;
  throw std::runtime_error('"' + name + "\" is not an architecture, as sm_90 and sm_100a are");
}

// Puts sm_90 before sm_100.
struct by_generation {
  bool operator()(std::string_view one, std::string_view other) const {
    return std::pair(architecture_number(one), one) < std::pair(architecture_number(other), other);
  }
};

}  // namespace lockstep::detail
