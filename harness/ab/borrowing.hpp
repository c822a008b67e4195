// What a revision's build takes from the working tree. If that is the very change under comparison, both sides get the
// new code, and the change would pass for none.
#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "ab/source_tree.hpp"

namespace lockstep::detail::ab {

// Whose FILE a revision is built with. A stand-in is the working tree's, where the revision's own does not compile.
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

// Returns notes on what is borrowed. Throws std::runtime_error, naming the file, where that may hide a change.
std::vector<std::string> check_borrowing(const revision_build& build);

}  // namespace lockstep::detail::ab
