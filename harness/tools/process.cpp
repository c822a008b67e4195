#include "tools/process.hpp"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <stdexcept>
#include <system_error>

namespace lockstep::detail {
namespace {

using steady_clock = std::chrono::steady_clock;

std::atomic<bool> interrupted = false;
std::atomic<steady_clock::time_point> first_interruption;
std::atomic<pid_t> running_child = 0;

void on_interruption(int /*signal*/) {
  if (!interrupted.exchange(true)) first_interruption = steady_clock::now();
  // `timeout` sends its one signal twice: to the command, and then to the command's group.
  const bool is_second = steady_clock::now() - first_interruption.load() > std::chrono::milliseconds(100);
  if (const pid_t child = running_child; child != 0) kill(child, is_second ? SIGKILL : SIGTERM);
}

}  // namespace

void catch_interruptions() {
  std::signal(SIGINT, on_interruption);
  std::signal(SIGTERM, on_interruption);
}

bool was_interrupted() { return interrupted; }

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
  running_child = child;
  const pid_t ended = waitpid(child, &status, 0);
  running_child = 0;
  if (ended < 0) throw std::system_error(errno, std::generic_category(), "lost " + command[0]);
  if (WIFSIGNALED(status)) throw std::runtime_error(fmt::format("signal {} ended {}", WTERMSIG(status), command[0]));
  return WEXITSTATUS(status);
}

}  // namespace lockstep::detail
