// The shared libraries that the sides link. Both sides are loaded into one process, where the loader keeps one library
// of each name, and one copy of each static variable of a template or inline function.
#pragma once

#include <array>
#include <filesystem>
#include <set>
#include <vector>

namespace lockstep::detail::ab {

using own_libraries = std::array<std::vector<std::filesystem::path>, 2>;

// Of the files that each side was linked from, the shared libraries that the other side does not have too.
own_libraries libraries_of_one_side(const std::array<std::set<std::filesystem::path>, 2>& linked);

// Throws std::runtime_error if the loader would give one side a library, or a static variable, of the other.
void require_kept_apart(const std::filesystem::path& folder, const own_libraries& libraries);

}  // namespace lockstep::detail::ab
