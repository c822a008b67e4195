// What `lockstep tune` does for a primitive and for a file alike: it keeps the tuning files, starts the processes that
// measure them, and prints the outcome.
#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "cli/tune.hpp"
#include "tuning/batches.hpp"

namespace lockstep::detail {

class tuning_session {
 public:
  explicit tuning_session(const tune_arguments& arguments) : arguments_(arguments) {}

  // Whether the command was interrupted, or its time is up.
  [[nodiscard]] bool must_stop() const;

  // Runs the tunings to their end, and returns the exit status. If there is work to do, it first calls `prepare`, which
  // drops the policies that do not compile. The measuring processes get `words` as further arguments.
  int run(std::vector<tuning> blanks, const std::function<void(std::vector<tuning>&)>& prepare,
          const std::vector<std::string>& words);

  // The body of a measuring process. `code` has an entry for each tuning.
  void measure(std::span<const policy_code* const> code) const;

 private:
  [[nodiscard]] double seconds_left() const;
  [[nodiscard]] bool has_work() const;
  void resume();
  void start_process(const std::vector<std::string>& words);
  void drop_crashed_candidate(const std::filesystem::path& running_file, const std::string& ending);

  const tune_arguments& arguments_;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  std::vector<tuning> tunings_;
  std::vector<std::filesystem::path> files_;  // one for each tuning
};

// Prints what the files hold, and returns the exit status.
int show_tuning_files(const std::vector<std::filesystem::path>& files, const tune_arguments& arguments);

}  // namespace lockstep::detail
