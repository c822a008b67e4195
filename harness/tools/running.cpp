#include "tools/running.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <system_error>

namespace lockstep::detail {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_with(int error, const std::string& what) {
  throw std::system_error(error, std::generic_category(), what);
}

std::vector<char*> pointers(std::vector<std::string>& words) {
  std::vector<char*> list;
  list.reserve(words.size() + 1);
  for (std::string& word : words) list.push_back(word.data());
  list.push_back(nullptr);
  return list;
}

}  // namespace

temporary_folder::temporary_folder() {
  std::string pattern = fs::canonical(fs::temp_directory_path()) / "lockstep-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) fail_with(errno, pattern);
  path_ = pattern;
}

temporary_folder::~temporary_folder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

tool_output run_tool(std::vector<std::string> command, const fs::path& folder, std::vector<std::string> environment) {
  const temporary_folder streams;
  const fs::path out = streams.path() / "out", errors = streams.path() / "errors";

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, out.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, errors.c_str(), O_WRONLY | O_CREAT, 0600);
  if (!folder.empty()) posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  pid_t child = 0;
  const int error = posix_spawnp(&child, command[0].c_str(), &actions, nullptr, pointers(command).data(),
                                 environment.empty() ? environ : pointers(environment).data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) fail_with(error, "cannot start " + command[0]);

  int status = 0;
  if (waitpid(child, &status, 0) < 0) fail_with(errno, "lost " + command[0]);
  return {status == 0, contents_of(out), contents_of(errors)};
}

std::string contents_of(const fs::path& file) {
  const auto close = [](std::FILE* stream) { std::fclose(stream); };
  const std::unique_ptr<std::FILE, decltype(close)> stream(std::fopen(file.c_str(), "rbe"));
  if (!stream) fail_with(errno, file.string());
  std::string contents;
  std::array<char, 1 << 16> piece{};
  while (const std::size_t count = std::fread(piece.data(), 1, piece.size(), stream.get())) {
    contents.append(piece.data(), count);
  }
  if (std::ferror(stream.get()) != 0) fail_with(errno, file.string());
  return contents;
}

}  // namespace lockstep::detail
