#include "worker.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <optional>
#include <system_error>
#include <utility>

namespace lockstep::detail::testing {
namespace {

enum class subject : std::uint8_t { run, draw, value, show, outcome };

struct message {
  subject about;
  std::vector<std::int64_t> numbers;
  std::string text = {};
};

template <class Result>
Result checked(Result result, const char* action) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), action);
  return result;
}

// If the other process has ended, the next receive_message() tells.
void send_message(int channel, const message& sent) {
  const std::array header{static_cast<std::size_t>(sent.about), sent.numbers.size(), sent.text.size()};
  std::string bytes(reinterpret_cast<const char*>(header.data()), sizeof header);
  bytes.append(reinterpret_cast<const char*>(sent.numbers.data()), sent.numbers.size() * sizeof(std::int64_t));
  bytes += sent.text;
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count = TEMP_FAILURE_RETRY(send(channel, &bytes[done], bytes.size() - done, MSG_NOSIGNAL));
    if (count < 0) return;
    done += static_cast<std::size_t>(count);
  }
}

bool receive_bytes(int channel, void* target, std::size_t bytes) {
  for (std::size_t done = 0; done < bytes;) {
    const ssize_t count = TEMP_FAILURE_RETRY(read(channel, static_cast<char*>(target) + done, bytes - done));
    if (count <= 0) return false;
    done += static_cast<std::size_t>(count);
  }
  return true;
}

std::optional<message> receive_message(int channel) {
  std::array<std::size_t, 3> header{};
  if (!receive_bytes(channel, header.data(), sizeof header)) return std::nullopt;
  message got{static_cast<subject>(header[0]), std::vector<std::int64_t>(header[1]), std::string(header[2], ' ')};
  const bool is_whole = receive_bytes(channel, got.numbers.data(), header[1] * sizeof(std::int64_t)) &&
                        receive_bytes(channel, got.text.data(), header[2]);
  return is_whole ? std::optional(std::move(got)) : std::nullopt;
}

std::string ending_of(int status) {
  return WIFSIGNALED(status) ? std::string("the test ended with the signal: ") + strsignal(WTERMSIG(status))
                             : "the test exited with status " + std::to_string(WEXITSTATUS(status));
}

}  // namespace

worker::worker(std::string program_name)
    : program_name_(std::move(program_name)), printed_(checked(memfd_create("printed", MFD_CLOEXEC), "memfd_create")) {
  fcntl(printed_, F_SETFL, O_APPEND);
}

worker::~worker() {
  stop();
  close(printed_);
}

void worker::start() {
  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "socketpair");
  const std::string channel = std::to_string(ends[1]);
  process_ = checked(fork(), "fork");
  if (process_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);  // a kernel that hangs must not outlive the test
    fcntl(ends[1], F_SETFD, 0);
    dup2(printed_, STDOUT_FILENO);
    dup2(printed_, STDERR_FILENO);
    execl("/proc/self/exe", program_name_.c_str(), worker_flag, channel.c_str(), nullptr);
    _exit(127);
  }
  close(ends[1]);
  channel_ = ends[0];
}

std::string worker::take_printed() const {
  std::string text(static_cast<std::size_t>(checked(lseek(printed_, 0, SEEK_END), "lseek")), ' ');
  checked(pread(printed_, text.data(), text.size(), 0), "pread");
  checked(ftruncate(printed_, 0), "ftruncate");
  return text;
}

outcome worker::stop() {
  if (process_ == 0) return {};
  close(channel_);
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(process_, &status, 0));
  process_ = 0;
  return {status == 0 ? verdict::passed : verdict::failed, ending_of(status), take_printed()};
}

outcome worker::converse(const case_input& input) {
  while (const std::optional<message> said = receive_message(channel_)) {
    const auto& [about, numbers, text] = *said;
    if (about == subject::outcome) return {static_cast<verdict>(numbers[0]), text, take_printed()};
    if (about == subject::show) {
      input.show(text);
    } else {
      const draw_request request{text, numbers[0], numbers[1], numbers[2] != 0, {numbers.begin() + 3, numbers.end()}};
      send_message(channel_, {subject::value, {input.draw(request)}});
    }
  }
  outcome ended = stop();
  ended.is = verdict::failed;  // even with status 0, since the case has not reached its end
  return ended;
}

outcome worker::run(std::size_t test, std::uint64_t seed, const case_input& input) {
  if (process_ == 0) start();
  send_message(channel_, {subject::run, {static_cast<std::int64_t>(test), static_cast<std::int64_t>(seed)}});
  outcome result;
  try {
    result = converse(input);
  } catch (...) {
    stop();
    throw;
  }
  if (result.is == verdict::failed && process_ != 0) {
    kill(process_, SIGKILL);  // its exit could wait for kernels that never end
    stop();
  }
  return result;
}

int serve_cases(const backend& device, int channel) {
  fcntl(channel, F_SETFD, FD_CLOEXEC);
  const auto draw = [channel](const draw_request& request) {
    message question{subject::draw, {request.low, request.high, request.is_size ? 1 : 0}, request.name};
    question.numbers.insert(question.numbers.end(), request.boundaries.begin(), request.boundaries.end());
    send_message(channel, question);
    const std::optional<message> answer = receive_message(channel);
    if (!answer) _exit(EXIT_FAILURE);
    return answer->numbers[0];
  };
  const case_input input{draw,
                         [channel](const std::string& line) { send_message(channel, {subject::show, {}, line}); }};
  while (const std::optional<message> order = receive_message(channel)) {
    const outcome result = run_here(device, static_cast<std::size_t>(order->numbers[0]),
                                    static_cast<std::uint64_t>(order->numbers[1]), input);
    std::fflush(nullptr);
    send_message(channel, {subject::outcome, {static_cast<std::int64_t>(result.is)}, result.message});
  }
  return EXIT_SUCCESS;
}

}  // namespace lockstep::detail::testing
