// Checks that a revision's build does not take the change under comparison from the working tree. If it did, both sides
// would have the new code, and the change would seem to have no effect.
#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "ab/source_tree.hpp"

namespace lockstep::detail::ab {

// Which version of FILE a revision is built with. `stand_in` is the working tree's, used because the revision's own
// does not compile.
enum class benchmark_origin { working_tree, revision, stand_in };

struct revision_build {
  std::string name;
  source_tree tree;
  std::filesystem::path other_root;          // the other side's; empty if the sides also differ in flags or variants
  std::filesystem::path benchmark;           // FILE in the working tree
  std::optional<std::string> own_benchmark;  // the text that the revision has for it
  benchmark_origin built_from = benchmark_origin::working_tree;
  // These are canonical.
  std::set<std::filesystem::path> compiled;  // the sources and headers
  std::set<std::filesystem::path> sources;   // those among them that the flags name
  std::set<std::filesystem::path> prebuilt;  // the objects and libraries that the flags name
};

bool has_device_code(std::string_view text);

// Returns notes on the files that come from the working tree. Throws std::runtime_error, naming the file, if one of
// them may hide a change.
std::vector<std::string> check_isolation(const revision_build& build);

}  // namespace lockstep::detail::ab
