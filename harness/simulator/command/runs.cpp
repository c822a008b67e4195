#include "simulator/command/runs.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <fstream>
#include <list>
#include <optional>
#include <system_error>
#include <thread>

#include "simulator/interpreter/finding_kinds.hpp"
#include "support/process.hpp"

namespace lockstep::detail::simulation {
namespace {

class owned_descriptor {
 public:
  explicit owned_descriptor(int number) : number_(number) {}
  owned_descriptor(const owned_descriptor&) = delete;
  owned_descriptor& operator=(const owned_descriptor&) = delete;
  ~owned_descriptor() { close(number_); }

  [[nodiscard]] int number() const { return number_; }

 private:
  int number_;
};

// A program inherits these two, so they are changed in this process while it runs.
class redirection {
 public:
  redirection(int stream, int to) : stream_(stream), earlier_(fcntl(stream, F_DUPFD_CLOEXEC, 3)) { dup2(to, stream); }
  ~redirection() { dup2(earlier_.number(), stream_); }

  [[nodiscard]] int earlier() const { return earlier_.number(); }

 private:
  int stream_;
  owned_descriptor earlier_;
};

class environment_setting {
 public:
  environment_setting(std::string name, const std::string& value) : name_(std::move(name)) {
    if (const char* earlier = std::getenv(name_.c_str())) earlier_ = earlier;
    setenv(name_.c_str(), value.c_str(), 1);
  }
  environment_setting(const environment_setting&) = delete;
  environment_setting& operator=(const environment_setting&) = delete;
  ~environment_setting() { earlier_ ? setenv(name_.c_str(), earlier_->c_str(), 1) : unsetenv(name_.c_str()); }

 private:
  std::string name_;
  std::optional<std::string> earlier_;
};

// Gives a run what earlier runs have had from a pipe, and then passes on what else comes, keeping it for later runs.
void feed(const std::stop_token& stop, int from, int to, std::string& kept) {
  const owned_descriptor closed_at_the_end(to);
  fcntl(to, F_SETFL, O_NONBLOCK);
  std::array<char, 1 << 16> piece{};
  for (std::size_t fed = 0; !stop.stop_requested();) {
    pollfd wanted = fed < kept.size() ? pollfd{to, POLLOUT, 0} : pollfd{from, POLLIN, 0};
    if (poll(&wanted, 1, 20) <= 0) continue;
    if (wanted.fd == to) {
      fed += static_cast<std::size_t>(std::max<ssize_t>(0, write(to, kept.data() + fed, kept.size() - fed)));
    } else if (const ssize_t count = read(from, piece.data(), piece.size()); count > 0) {
      kept.append(piece.data(), static_cast<std::size_t>(count));
    } else {
      return;
    }
  }
}

std::vector<record> read_records(const std::filesystem::path& log) {
  std::vector<record> records;
  std::ifstream in(log, std::ios::binary);
  for (record next; std::getline(in, next.type, '\0') && std::getline(in, next.title, '\0') &&
                    std::getline(in, next.details, '\0') && (in >> next.remedies).ignore();) {
    // A launch in a loop may be refused many times.
    if (next.type != ptx::finding_record || std::ranges::count(records, next) == 0) records.push_back(next);
  }
  return records;
}

}  // namespace

bool run::has(std::string_view type) const { return std::ranges::count(records, type, &record::type) != 0; }

runner::runner(std::filesystem::path runtime, std::vector<std::pair<std::string, std::string>> settings,
               bool repeats_input)
    : runtime_(std::move(runtime)),
      settings_(std::move(settings)),
      input_start_(lseek(STDIN_FILENO, 0, SEEK_CUR)),
      has_piped_input_(input_start_ < 0 && errno == ESPIPE && isatty(STDIN_FILENO) == 0),
      records_input_(repeats_input && has_piped_input_) {}

run runner::operator()(const std::vector<std::string>& command, const std::string& build, std::uint64_t seed,
                       output where) {
  run first = run_once(command, build, seed, where);
  const bool has_chosen_device = std::ranges::any_of(settings_, [](const auto& each) {
    return each.first == ptx::multiprocessors_variable || each.first == ptx::large_device_variable;
  });
  const bool lacks_room = std::ranges::any_of(
      first.records, [](const record& each) { return each.suggests(engine::remedy::large_device); });
  if (has_chosen_device || !lacks_room || has_piped_input_ != records_input_) return first;
  settings_.emplace_back(ptx::large_device_variable, "1");
  run second = run_once(command, build, seed, where);
  second.records.push_back({std::string(ptx::note_record),
                            "started the program again on a device as large as an H200, because blocks that must all "
                            "run at once do not fit a small one. --multiprocessors 3 reports them",
                            ""});
  return second;
}

run runner::run_once(const std::vector<std::string>& command, const std::string& build, std::uint64_t seed,
                     output where) {
  const std::filesystem::path log = runtime_.parent_path() / "log";
  std::ofstream(log).close();
  const owned_descriptor progress(dup(STDERR_FILENO)), nowhere(open("/dev/null", O_WRONLY | O_CLOEXEC));
  const char* preloaded = std::getenv("LD_PRELOAD");
  std::list<environment_setting> environment;
  environment.emplace_back("LD_PRELOAD",
                           (preloaded != nullptr ? preloaded + std::string(":") : "") + runtime_.string());
  environment.emplace_back("LOCKSTEP_SIM_SEED", std::to_string(seed));
  environment.emplace_back(ptx::log_variable, log);
  environment.emplace_back(ptx::progress_variable, std::to_string(progress.number()));
  if (build == "debug") environment.emplace_back(ptx::watch_host_variable, "1");
  for (const auto& [name, value] : settings_) environment.emplace_back(name, value);

  std::list<redirection> streams;
  if (where != output::passes)
    streams.emplace_back(STDOUT_FILENO, where == output::is_dropped ? nowhere.number() : STDERR_FILENO);
  if (where == output::is_dropped) streams.emplace_back(STDERR_FILENO, nowhere.number());
  if (input_start_ >= 0) lseek(STDIN_FILENO, input_start_, SEEK_SET);
  std::jthread feeder;
  if (records_input_) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0)
      throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
    const owned_descriptor read_end(ends[0]);
    feeder = std::jthread(feed, streams.emplace_back(STDIN_FILENO, ends[0]).earlier(), ends[1], std::ref(input_));
  }

  run made{build, seed};
  const auto start = std::chrono::steady_clock::now();
  try {
    made.exit_status = run_process(command);
    if (made.exit_status != 0) made.ending = "the program exited with status " + std::to_string(made.exit_status);
  } catch (const std::system_error&) {
    throw;
  } catch (const std::runtime_error& signal) {
    made.exit_status = -1;
    const std::string text = signal.what();
    made.ending = text.substr(0, text.find(command[0])) + "the program";
  }
  if (was_interrupted()) throw std::runtime_error("interrupted");
  made.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  made.records = read_records(log);
  return made;
}

}  // namespace lockstep::detail::simulation
