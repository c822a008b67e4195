// The two sides of `lockstep ab`: from their names on the command line to two shared libraries.
#pragma once

#include <array>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "ab/libraries.hpp"

namespace lockstep::detail::ab {

inline constexpr std::array side_names{"ref", "cmp"};

struct side {
  std::string name;                // as it was given, and for a revision its commit
  std::string revision;            // empty for the working tree
  std::vector<std::string> flags;  // beyond those of both sides
  std::string variant;             // empty for all
};

// Throws std::runtime_error for anything but git:REV, worktree, flags:... and variant:NAME.
side parse_side(const std::string& text);

struct build_request {
  std::filesystem::path file;
  std::vector<std::string> flags;
  std::vector<std::string> architectures;  // unless the flags name some
  std::filesystem::path folder;            // the only place that is written to
};

struct built_sides {
  std::vector<std::string> notes;  // for the reader
  own_libraries libraries;
};

// Ref and cmp, or ref alone. Throws std::runtime_error, after printing nvcc's messages.
built_sides build_sides(const build_request& request, std::span<side> sides);

// The files that build_sides writes, for side 0 or 1.
std::filesystem::path library_of(const std::filesystem::path& folder, std::size_t side);
std::filesystem::path variant_file_of(const std::filesystem::path& folder, std::size_t side);

}  // namespace lockstep::detail::ab
