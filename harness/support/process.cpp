#include "support/process.hpp"

#include <fcntl.h>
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

#include "support/files.hpp"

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

// The child inherits whatever is empty here.
struct child_settings {
  std::filesystem::path out, errors;
  std::filesystem::path folder;
  std::vector<std::string> environment;
};

std::vector<char*> null_terminated(std::vector<std::string>& words) {
  std::vector<char*> list;
  list.reserve(words.size() + 1);
  for (std::string& word : words) list.push_back(word.data());
  list.push_back(nullptr);
  return list;
}

// Returns the status from waitpid. While the child runs, `running` has its id, unless it is null.
int run_child(std::vector<std::string>& command, child_settings settings, std::atomic<pid_t>* running) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (!settings.out.empty()) {
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, settings.out.c_str(), O_WRONLY | O_CREAT, 0600);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, settings.errors.c_str(), O_WRONLY | O_CREAT, 0600);
  }
  if (!settings.folder.empty()) posix_spawn_file_actions_addchdir_np(&actions, settings.folder.c_str());
  pid_t child = 0;
  const int error = posix_spawnp(&child, command[0].c_str(), &actions, nullptr, null_terminated(command).data(),
                                 settings.environment.empty() ? environ : null_terminated(settings.environment).data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot start " + command[0]);

  int status = 0;
  if (running != nullptr) *running = child;
  const pid_t ended = waitpid(child, &status, 0);
  if (running != nullptr) *running = 0;
  if (ended < 0) throw std::system_error(errno, std::generic_category(), "cannot wait for " + command[0]);
  return status;
}

}  // namespace

void catch_interruptions() {
  std::signal(SIGINT, on_interruption);
  std::signal(SIGTERM, on_interruption);
}

bool was_interrupted() { return interrupted; }

std::filesystem::path this_program() { return std::filesystem::read_symlink("/proc/self/exe"); }

int run_process(std::vector<std::string> command) {
  const int status = run_child(command, {}, &running_child);
  if (WIFSIGNALED(status)) throw std::runtime_error(fmt::format("signal {} ended {}", WTERMSIG(status), command[0]));
  return WEXITSTATUS(status);
}

tool_output run_tool(std::vector<std::string> command, const std::filesystem::path& folder,
                     std::vector<std::string> environment) {
  const temporary_folder streams;
  const child_settings settings{streams.path() / "out", streams.path() / "errors", folder, std::move(environment)};
  const int status = run_child(command, settings, nullptr);
  return {status == 0, contents_of(settings.out), contents_of(settings.errors)};
}

}  // namespace lockstep::detail
