#include "support/progress.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <cmath>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <mutex>
#include <system_error>
#include <thread>

namespace lockstep::detail {

// Shares run from 0 to 1 over the whole bar.
struct bar_state {
  std::atomic<double> share = 0;
  std::atomic<double> part_first = 0;
  std::atomic<double> part_last = 1;
  std::array<std::atomic<char>, 240> letters{};

  [[nodiscard]] std::string label() const {
    std::string text(letters.begin(), letters.end());
    return text.substr(0, text.find('\0'));
  }

  void set_label(std::string_view text) {
    for (std::size_t i = 0; i < letters.size(); ++i) {
      const char letter = i < text.size() ? text[i] : '\0';
      letters[i] = letter != '\0' && std::iscntrl(static_cast<unsigned char>(letter)) != 0 ? ' ' : letter;
    }
  }

  void raise_to(double reached) {
    for (double seen = share; seen < reached && !share.compare_exchange_weak(seen, reached);) {
    }
  }
};

namespace {

using progress_clock = std::chrono::steady_clock;
using time_span = std::chrono::duration<double>;

// Rows are measured in child processes, so the bar's state lies in memory that they inherit. This variable names its
// file descriptor.
constexpr const char* bar_variable = "LOCKSTEP_PROGRESS";
constexpr const char* bar_name = "lockstep-progress";

constexpr std::string_view erase_line = "\r\x1b[K";

bar_state* map_bar(int descriptor) {
  void* memory = mmap(nullptr, sizeof(bar_state), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  if (memory == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "cannot show progress");
  return static_cast<bar_state*>(memory);
}

bar_state* inherited_bar() {
  const char* number = std::getenv(bar_variable);
  if (number == nullptr) return nullptr;
  // A program between us and the bar's owner may have closed the descriptor, and its number may now be a user's file's.
  std::error_code closed;
  const std::string file = std::filesystem::read_symlink(fmt::format("/proc/self/fd/{}", number), closed);
  return file.starts_with(fmt::format("/memfd:{}", bar_name)) ? map_bar(std::atoi(number)) : nullptr;
}

bar_state*& current_bar() {
  static bar_state* bar = inherited_bar();
  return bar;
}

bool can_redraw() {
  const char* kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

// One write, so that the text of two processes cannot interleave. A failure is ignored: the work matters more than its
// progress.
void write_to_stderr(const std::string& text) { std::fwrite(text.data(), 1, text.size(), stderr); }

std::string rounded_time(time_span time) {
  const double count = std::max(time.count(), 1.0);
  if (count < 90) return fmt::format("{:.0f} s", count);
  return count < 90 * 60 ? fmt::format("{:.0f} min", count / 60) : fmt::format("{:.1f} h", count / 3600);
}

// A line that wraps cannot be erased. So in a narrow window first the bar shrinks, and then the label.
std::string bar_line(std::string label, double share, const std::string& status) {
  winsize window{};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
  const int columns = window.ws_col > 0 ? window.ws_col : 80;
  const int room = columns - 5 - static_cast<int>(std::max<std::size_t>(status.size(), 24));
  const int width = std::clamp(room - static_cast<int>(label.size()), 8, 30);
  if (room < width) return status.substr(0, columns - 1);

  std::size_t kept = std::min<std::size_t>(label.size(), room - width);
  while (kept > 0 && (label[kept] & 0xc0) == 0x80) --kept;  // not within a UTF-8 character
  label.resize(kept);
  return fmt::format("{} [{:-<{}}] {}", label, std::string(std::lround(share * width), '#'), width, status);
}

}  // namespace

// Owns the bar's state, and shows it from a thread, so that the time moves during a step as long as a compilation.
class progress::display {
 public:
  explicit display(const std::string& label) : descriptor_(memfd_create(bar_name, 0)) {
    if (descriptor_ < 0 || ftruncate(descriptor_, sizeof(bar_state)) != 0) {
      throw std::system_error(errno, std::generic_category(), "cannot show progress");
    }
    current_bar() = bar_ = new (map_bar(descriptor_)) bar_state;
    setenv(bar_variable, std::to_string(descriptor_).c_str(), 1);
    bar_->set_label(label);
    if (!redraws_) write_to_stderr(bar_->label() + "\n");
    thread_ = std::jthread([this](const std::stop_token& stop) { show_until(stop); });
  }
  display(const display&) = delete;
  display& operator=(const display&) = delete;

  ~display() {
    thread_.request_stop();
    thread_.join();
    if (redraws_) write_to_stderr(std::string(erase_line));
    current_bar() = nullptr;
    unsetenv(bar_variable);
    munmap(bar_, sizeof(bar_state));
    close(descriptor_);
  }

 private:
  void show_until(const std::stop_token& stop) {
    const auto started = progress_clock::now();
    // Plain lines grow rarer, so that a short job shows life soon and a long one does not fill the log.
    time_span between_lines{10}, next_line = between_lines, reached_after{};
    double share = 0;
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any sleeper;
    do {
      const time_span elapsed = progress_clock::now() - started;
      if (bar_->share > share) {
        share = bar_->share;
        reached_after = elapsed;
      }
      const std::string status = progress_text(share, reached_after, elapsed);
      if (redraws_) {
        write_to_stderr(fmt::format("\r{}\x1b[K", bar_line(bar_->label(), share, status)));
      } else if (elapsed >= next_line) {
        write_to_stderr(fmt::format("{}: {}\n", bar_->label(), status));
        between_lines = std::min(3 * between_lines, time_span{120});
        next_line = elapsed + between_lines;
      }
    } while (!sleeper.wait_for(lock, stop, std::chrono::milliseconds(200), [&] { return stop.stop_requested(); }));
  }

  int descriptor_;
  bar_state* bar_ = nullptr;
  bool redraws_ = can_redraw();
  std::jthread thread_;
};

progress::progress(const std::string& label, double total) : total_(total) {
  if (current_bar() == nullptr) display_ = std::make_unique<display>(label);
  bar_state& bar = *current_bar();
  first_ = bar.part_first;
  last_ = bar.part_last;
  outer_label_ = bar.label();
  if (!label.empty()) bar.set_label(label);
}

progress::~progress() {
  bar_state& bar = *current_bar();
  bar.part_first = first_;
  bar.part_last = last_;
  bar.set_label(outer_label_);
}

double progress::share_at(double amount) const {
  return std::lerp(first_, last_, amount < total_ ? amount / total_ : 1);
}

void progress::advance(double amount) { current_bar()->raise_to(share_at(done_ += amount)); }

void progress::begin_part(double amount) {
  advance(part_);
  part_ = amount;
  current_bar()->part_first = share_at(done_);
  current_bar()->part_last = share_at(done_ + amount);
}

void print_note(std::string_view line) {
  write_to_stderr(fmt::format("{}{}\n", current_bar() != nullptr && can_redraw() ? erase_line : "", line));
}

std::string progress_text(double share, time_span reached_after, time_span elapsed) {
  if (share <= 0) return rounded_time(elapsed) + " so far";
  // Count down between steps. If the next step is overdue, estimate from the time elapsed instead.
  const time_span expected = reached_after / share - elapsed;
  const time_span left = expected.count() > 0 ? expected : elapsed / share - elapsed;
  return fmt::format("{:.0f}%, about {} left", std::floor(100 * share), rounded_time(left));
}

}  // namespace lockstep::detail
