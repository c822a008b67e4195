#include "ab/isolation.hpp"

#include <fmt/core.h>

#include <optional>
#include <stdexcept>

#include "ab/revision.hpp"
#include "building/flags.hpp"
#include "support/files.hpp"
#include "support/strings.hpp"

namespace lockstep::detail::ab {
namespace {

namespace fs = std::filesystem;
using file_list = std::vector<fs::path>;

bool has_same_text(const fs::path& one, const fs::path& other) {
  return fs::is_regular_file(other) && contents_of(one) == contents_of(other);
}

// The lines that could identify a file: not braces, includes or comments, which all files have.
std::set<std::string_view> distinctive_lines(std::string_view text) {
  std::set<std::string_view> lines;
  for (std::string_view line : split(text, "\n")) {
    line = trimmed(line);
    const bool is_common = line.starts_with("#include") || line.starts_with("#pragma") || line.starts_with("//") ||
                           line.starts_with('*') || line.starts_with("namespace");
    if (line.size() > 8 && !is_common) lines.insert(line);
  }
  return lines;
}

// Whether a new file seems to be an old one renamed, or a part split off from it.
bool derives_from(const std::string& text, const std::string& old_text) {
  const std::set<std::string_view> lines = distinctive_lines(text), old_lines = distinctive_lines(old_text);
  std::size_t common = 0;
  for (const std::string_view line : lines) {
    if (!old_lines.contains(line)) continue;
    if (contains(line, "__global__")) return true;
    ++common;
  }
  return common > 0 && 2 * common >= lines.size();
}

std::string some_names(const file_list& files) {
  constexpr std::size_t most = 5;
  const std::vector<std::string> names(files.begin(), files.end());
  return names.size() <= most ? join(names, ", ") : join({names.begin(), names.begin() + most}, ", ") + ", ...";
}

// Its lists of files are relative to the top of the repository.
class isolation_check {
 public:
  explicit isolation_check(const revision_build& build) : build_(build) {}

  std::vector<std::string> run() {
    sort_compiled_files();
    check_new_files();
    check_benchmark();
    check_prebuilt_files();
    if (!from_working_tree_.empty()) {
      notes_.push_back(fmt::format("{} lacks {}, and reads the working tree's: {}.", build_.name,
                                   count_of(from_working_tree_.size(), "file", "files"),
                                   some_names(from_working_tree_)));
    }
    return notes_;
  }

 private:
  [[noreturn]] void refuse(const std::string& cause) const { throw std::runtime_error(build_.name + " " + cause); }

  void sort_compiled_files() {
    for (const fs::path& path : build_.compiled) {
      if (is_within(path, root_)) {
        const fs::path name = path.lexically_relative(root_);
        if (name != benchmark_ && !has_same_text(path, build_.other_root / name)) sees_a_change_ = true;
      } else if (is_within(path, repository_)) {
        const fs::path name = path.lexically_relative(repository_);
        if (!fs::exists(root_ / name)) {
          from_working_tree_.push_back(name);
        } else if (name != benchmark_ && !has_same_text(path, root_ / name)) {
          refuse(
              fmt::format("would read the working tree's {}, and not its own. Include it by a relative path, or "
                          "name its folder with -I",
                          name.string()));
        }
      }
    }
  }

  // The revision's sources and headers that differ in the working tree, or are gone.
  const file_list& changed() {
    if (changed_) return *changed_;
    changed_.emplace();
    for (const fs::path& path : fs::recursive_directory_iterator(root_)) {
      if (!is_source_or_header(path) || !fs::is_regular_file(path)) continue;
      const fs::path name = path.lexically_relative(root_);
      if (!has_same_text(path, repository_ / name)) changed_->push_back(name);
    }
    return *changed_;
  }

  // Checks the files that the revision lacks. Those that git ignores are generated or third-party, and may be shared.
  // The others were written after the revision, and may be the change itself.
  void check_new_files() {
    for (const fs::path& name : not_ignored(repository_, from_working_tree_)) {
      const auto refuse_file = [&](const std::string& why) {
        refuse(fmt::format("lacks {}{}. With the working tree's on both sides, the change would not be compared",
                           name.string(), why));
      };
      if (build_.sources.contains(repository_ / name)) refuse_file(", which the flags name");
      const std::string text = contents_of(repository_ / name);
      for (const fs::path& old : changed()) {
        const bool is_gone = !fs::exists(repository_ / old);
        if (!build_.compiled.contains(root_ / old) &&
            (derives_from(text, contents_of(root_ / old)) || (is_gone && !sees_a_change_)))
          refuse_file(", and has " + old.string() + " instead");
      }
      if (!builds_own_benchmark_ && has_device_code(text) && derives_from(text, build_.own_benchmark.value_or("")))
        refuse_file(", and has its code in " + benchmark_.string());
      if (has_device_code(text) && !sees_a_change_) refuse_file(", and no other file that it compiles differs");
    }
  }

  void check_benchmark() {
    const std::string text = contents_of(build_.benchmark), name = build_.benchmark.filename();
    if (builds_own_benchmark_) {
      notes_.push_back(fmt::format("{} is built from its own {}, since that has changed.", build_.name, name));
    } else if (build_.built_from == benchmark_origin::stand_in) {
      if (!sees_a_change_) refuse(fmt::format("differs only in {}, and its own does not compile", name));
      notes_.push_back(
          fmt::format("The changes to {} since {} are not compared: that revision's does not compile, so "
                      "it uses the working tree's.",
                      name, build_.name));
    } else if (!build_.own_benchmark && has_device_code(text) && is_within(build_.benchmark, repository_)) {
      check_kernels_of_new_benchmark(text);
    }
  }

  // FILE is new and has kernels, so both sides get the same ones. That is right only if they are helpers, and not the
  // kernels under comparison.
  void check_kernels_of_new_benchmark(const std::string& text) {
    const auto refuse_file = [&](const std::string& why) {
      refuse(fmt::format("lacks {}{}. With the working tree's on both sides, its kernels would not be compared",
                         benchmark_.string(), why));
    };
    for (const fs::path& old : changed()) {
      if (!build_.compiled.contains(root_ / old) && derives_from(text, contents_of(root_ / old)))
        refuse_file(", and has " + old.string() + " instead");
    }
    if (!sees_a_change_) refuse_file(", and no other file that it compiles differs");
    from_working_tree_.push_back(benchmark_);
  }

  // Like make, it assumes that a file newer than a changed source may have been built from it.
  void check_prebuilt_files() {
    for (const fs::path& file : build_.prebuilt) {
      const auto refuse_file = [&](const std::string& why) {
        refuse(
            fmt::format("would link {}, which {}. Name its sources after -- instead, or build it twice and give "
                        "each side its own with flags:",
                        file.string(), why));
      };
      const fs::path own = build_.tree.place_of(file);
      if (own != file && !has_same_text(own, file)) refuse_file("is not the one in that revision");
      if (own != file) continue;
      for (const fs::path& name : changed()) {
        const fs::path source = repository_ / name;
        if (fs::exists(source) && fs::last_write_time(source) <= fs::last_write_time(file))
          refuse_file("may have been built from the working tree's " + name.string());
      }
      if (is_within(file, repository_)) from_working_tree_.push_back(file.lexically_relative(repository_));
    }
  }

  const revision_build& build_;
  const fs::path& repository_ = build_.tree.repository;
  const fs::path& root_ = build_.tree.root;
  fs::path benchmark_ = build_.benchmark.lexically_relative(repository_);
  file_list from_working_tree_;
  std::optional<file_list> changed_;
  bool builds_own_benchmark_ = build_.built_from == benchmark_origin::revision;
  // Whether the sides differ in anything that they compile.
  bool sees_a_change_ = build_.other_root.empty() || builds_own_benchmark_;
  std::vector<std::string> notes_;
};

}  // namespace

bool has_device_code(std::string_view text) { return contains(text, "__global__") || contains(text, "__device__"); }

std::vector<std::string> check_isolation(const revision_build& build) { return isolation_check(build).run(); }

}  // namespace lockstep::detail::ab
