#include "ab/revision.hpp"

#include <stdexcept>

#include "support/files.hpp"
#include "support/process.hpp"
#include "support/strings.hpp"

namespace lockstep::detail::ab {
namespace {

namespace fs = std::filesystem;

// Runs git with a private index, so that the user's is not touched. GIT_DIR and GIT_WORK_TREE are unset because a git
// hook sets them, and they would override the folder.
tool_output git(const fs::path& repository, const std::vector<std::string>& words,
                const fs::path& index = "/dev/null") {
  std::vector<std::string> command{"env", "-u", "GIT_DIR", "-u", "GIT_WORK_TREE", "GIT_INDEX_FILE=" + index.string(),
                                   "git"};
  for (const char* setting : {"core.splitIndex=false", "core.fsmonitor=false", "core.sparseCheckout=false",
                              "core.hooksPath=/dev/null", "submodule.recurse=false"}) {
    command.insert(command.end(), {"-c", setting});
  }
  command.insert(command.end(), words.begin(), words.end());
  tool_output said = run_tool(command, repository);
  if (said.out.ends_with('\n')) said.out.pop_back();
  return said;
}

}  // namespace

std::optional<fs::path> repository_of(const fs::path& folder) {
  const tool_output top = git(folder, {"rev-parse", "--show-toplevel"});
  return top.succeeded ? std::optional(fs::canonical(top.out)) : std::nullopt;
}

std::vector<fs::path> not_ignored(const fs::path& repository, std::vector<fs::path> paths) {
  if (paths.empty()) return paths;
  std::vector<std::string> words{"-c", "core.quotePath=false", "check-ignore", "--no-index", "--"};
  words.insert(words.end(), paths.begin(), paths.end());
  const std::string ignored = git(repository, words).out;
  for (const std::string_view path : split(ignored, "\n")) std::erase(paths, path);
  return paths;
}

std::string export_revision(const fs::path& repository, const std::string& revision, const fs::path& tree) {
  const tool_output commit = git(repository, {"rev-parse", "--verify", "--end-of-options", revision + "^{commit}"});
  if (!commit.succeeded) throw std::runtime_error(repository.string() + " has no revision " + revision);

  // Not `git archive`, which obeys export-ignore and export-subst.
  const temporary_folder scratch;
  const auto run = [&](const std::vector<std::string>& words) {
    const tool_output said = git(repository, words, scratch.path() / "index");
    if (!said.succeeded) throw std::runtime_error("git cannot export " + revision + ": " + said.errors);
    return said.out;
  };
  fs::create_directories(tree);
  run({"read-tree", commit.out});
  run({"checkout-index", "--all", "--prefix=" + tree.string() + "/"});

  const std::string entries = run({"ls-files", "--stage", "-z"});
  for (const std::string_view entry : split(entries, std::string_view("\0", 1))) {
    constexpr std::string_view submodule = "160000 ";
    if (!entry.starts_with(submodule)) continue;
    const fs::path path = entry.substr(entry.find('\t') + 1);
    const std::string pinned(split(entry, " ")[1]);
    if (fs::exists(repository / path / ".git")) export_revision(repository / path, pinned, tree / path);
  }
  return commit.out;
}

}  // namespace lockstep::detail::ab
