// Pairing the kernels of two binaries, and grading each pair.
#pragma once

#include <functional>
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
  std::vector<kernel_pair> pairs;                       // by architecture, then by name
  std::vector<uncompiled_code> uncompiled_differences;  // what differs in the other file, or is not in a listing

  std::size_t count(grade given) const;
  // Those with identical code that reads constant memory, whose contents a listing leaves out.
  std::vector<const kernel*> reading_unlisted_data() const;
  // Whether nothing differs, and nothing that is known to matter went unseen.
  bool all_identical() const;
};

// Throws std::runtime_error if the two have no architecture in common.
comparison compare(const binary& ref, const binary& cmp);
comparison compare(binary&&, const binary&) = delete;
comparison compare(const binary&, binary&&) = delete;

// Keeps the pairs in which a name passes, and the separately compiled functions that those may call.
void keep_matching(comparison& result, const std::function<bool(const std::string&)>& is_wanted);

}  // namespace lockstep::detail::sass
