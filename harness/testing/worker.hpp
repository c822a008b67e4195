// A second process of the same program, which runs the cases and asks this one for each draw.
//
// A simulator's finding or a crash ends its process, and a kernel's fault on a GPU leaves the process unable to launch
// again. With the cases elsewhere, all of these shrink as a wrong value does.
#pragma once

#include <sys/types.h>

#include "cases.hpp"

namespace lockstep::detail::testing {

inline constexpr const char* worker_flag = "--worker";

class worker {
 public:
  explicit worker(std::string program_name);
  worker(const worker&) = delete;
  worker& operator=(const worker&) = delete;
  ~worker();

  // The process serves one case after another. After a case that fails, the next gets a new one.
  outcome run(std::size_t test, std::uint64_t seed, const case_input& input);

  // Lets the process end. That fails if its exit does.
  outcome stop();

 private:
  void start();
  outcome converse(const case_input& input);
  std::string take_printed() const;

  std::string program_name_;
  int printed_;  // a file that takes its standard output and error
  int channel_ = -1;
  pid_t process_ = 0;
};

// The main() of that process.
int serve_cases(const backend& device, int channel);

}  // namespace lockstep::detail::testing
