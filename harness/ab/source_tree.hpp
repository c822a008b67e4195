// Where one side of `lockstep ab` finds the repository's files.
#pragma once

#include <algorithm>
#include <filesystem>

namespace lockstep::detail::ab {

inline bool is_within(const std::filesystem::path& path, const std::filesystem::path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

struct source_tree {
  std::filesystem::path repository;  // empty if there is none
  std::filesystem::path root;        // the same, for the working tree

  [[nodiscard]] bool is_revision() const { return root != repository; }

  // Maps a path in the working tree to this tree. A file that the revision lacks, such as a generated header, keeps its
  // place. Paths in the repository become absolute, so that __FILE__ can be the same on both sides.
  [[nodiscard]] std::filesystem::path place_of(const std::filesystem::path& given) const {
    if (repository.empty()) return given;
    const std::filesystem::path path = std::filesystem::absolute(given), real = std::filesystem::weakly_canonical(path);
    // Try the path as written before resolving its links, since a link may have another target in the revision.
    for (const std::filesystem::path& form : {path.lexically_normal(), real}) {
      if (!is_within(form, repository) || std::filesystem::weakly_canonical(form) != real) continue;
      const std::filesystem::path moved = root / form.lexically_relative(repository);
      if (std::filesystem::exists(moved)) return std::filesystem::canonical(moved);
    }
    return is_within(real, repository) ? real : given;
  }
};

}  // namespace lockstep::detail::ab
