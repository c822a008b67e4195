// Numbers and lists as the tables and sentences spell them.
#pragma once

#include <fmt/core.h>

#include <optional>
#include <string>
#include <vector>

#include "support/strings.hpp"

namespace lockstep::detail {

// Such as "3 identical, 1 changed", from a map whose keys have a name_of.
std::string counts_text(const auto& counts) {
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [key, count] : counts) parts.push_back(fmt::format("{} {}", count, name_of(key)));
  return parts.empty() ? "none" : join(parts, ", ");
}

inline std::string time_text(std::optional<double> time) { return time ? fmt::format("{:.2f}", *time) : "-"; }
inline std::string ratio_text(std::optional<double> ratio) { return ratio ? fmt::format("{:.3f}", *ratio) : "-"; }
inline std::string change_text(double share) { return fmt::format("{:+.2f}%", 100 * share); }

// In the unit that suits it.
inline std::string duration_text(double us) {
  if (us < 1) return fmt::format("{:.3f} ns", us * 1e3);
  if (us < 1e3) return fmt::format("{:.3f} us", us);
  return us < 1e6 ? fmt::format("{:.3f} ms", us / 1e3) : fmt::format("{:.3f} s", us / 1e6);
}

}  // namespace lockstep::detail
