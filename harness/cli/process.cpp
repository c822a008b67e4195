#include "cli/process.hpp"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <stdexcept>
#include <system_error>

namespace lockstep::detail {

std::filesystem::path this_program() { return std::filesystem::read_symlink("/proc/self/exe"); }

int run_process(std::vector<std::string> command) {
  std::vector<char*> words;
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);

  pid_t child = 0;
  if (const int error = posix_spawnp(&child, words[0], nullptr, nullptr, words.data(), environ); error != 0) {
    throw std::system_error(error, std::generic_category(), "cannot start " + command[0]);
  }
  int status = 0;
  if (waitpid(child, &status, 0) < 0) throw std::system_error(errno, std::generic_category(), "lost " + command[0]);
  if (WIFSIGNALED(status)) throw std::runtime_error(fmt::format("signal {} ended {}", WTERMSIG(status), command[0]));
  return WEXITSTATUS(status);
}

}  // namespace lockstep::detail
