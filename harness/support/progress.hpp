// How far long work has come, on standard error: a bar with the time left on a terminal, and a few plain lines
// elsewhere.
#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <string>
#include <string_view>

namespace lockstep::detail {

// Shows progress for as long as it lives. The outermost one draws the bar. A nested one, in this process or in a child,
// fills the part of the bar that its parent began with begin_part.
class progress {
 public:
  // `total` is the amount of work, in any unit. Without a label, that of the enclosing work stays.
  explicit progress(const std::string& label, double total = 1);
  progress(const progress&) = delete;
  progress& operator=(const progress&) = delete;
  ~progress();

  // Marks this much more work as done. Several threads may call it at once.
  void advance(double amount = 1);

  // Marks the previous part as done, and begins one of this size.
  void begin_part(double amount = 1);

 private:
  class display;

  [[nodiscard]] double share_at(double amount) const;

  std::unique_ptr<display> display_;  // only the first has one
  double total_;
  std::atomic<double> done_ = 0;
  double part_ = 0;
  // The shares of the whole bar that this work runs between, and the label to put back after it.
  double first_ = 0;
  double last_ = 1;
  std::string outer_label_;
};

// Writes a line to standard error, above the bar if there is one.
void print_note(std::string_view line);

// Such as "45%, about 3 min left". The work had reached `share` after `reached_after`, and has now run for `elapsed`.
std::string progress_text(double share, std::chrono::duration<double> reached_after,
                          std::chrono::duration<double> elapsed);

}  // namespace lockstep::detail
