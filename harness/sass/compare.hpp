// Pairing the kernels of two binaries, and grading each pair.
#pragma once

#include <string>
#include <vector>

#include "sass/grade.hpp"

namespace lockstep::detail::sass {

// From the surest way of finding a kernel's partner to the loosest.
enum class pairing { name, unversioned_name, body, template_name, similar_body, none };
inline constexpr std::array pairing_names{"name", "name without versions", "body", "template", "similar body", ""};

inline const char* name_of(pairing way) { return pairing_names.at(static_cast<std::size_t>(way)); }

struct kernel_pair {
  const kernel* ref = nullptr;  // null for one that was added
  const kernel* cmp = nullptr;  // null for one that was removed
  pairing paired_by = pairing::none;
  grading result;

  const kernel& newest() const { return cmp != nullptr ? *cmp : *ref; }
};

// It points into the two binaries, which must outlive it.
struct comparison {
  std::string ref_name, cmp_name;
  std::vector<kernel_pair> pairs;        // by architecture, then by name
  bool uncompiled_parts_differ = false;  // those that are only PTX or LTO IR, and so have no grade

  std::size_t count(grade given) const;
  bool all_identical() const { return count(grade::identical) == pairs.size() && !uncompiled_parts_differ; }
};

// Throws std::runtime_error if the two have no architecture in common.
comparison compare(const binary& ref, const binary& cmp);
comparison compare(binary&&, const binary&) = delete;
comparison compare(const binary&, binary&&) = delete;

}  // namespace lockstep::detail::sass
