// One process's share of some tunings: it runs heats on the GPU, and saves a tuning's file after each.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "timing/device.hpp"
#include "tuning/race.hpp"

namespace lockstep::detail {

// No std::runtime_error, which the rounds would take for one variant's failure, and go on to blame the others.
struct kernel_fault : std::logic_error {
  kernel_fault(std::string culprit, const char* cause) : std::logic_error(cause), policy(std::move(culprit)) {}
  std::string policy;
};

// What the set-up of a heat may use.
struct heat_context {
  device& gpu;
  harness::workspace& memory;
  std::uint64_t seed;
  std::function<void(const std::string& policy)> announce;  // call it before running any of that policy's own code
};

// The code of a tuning's policies: a primitive's, or the builds of a user's file.
class policy_code {
 public:
  virtual ~policy_code() = default;

  // What must stay the same when the tuning is resumed, beside the GPU and this program.
  [[nodiscard]] virtual std::map<std::string, std::string> provenance() const = 0;

  // Trials that between them have a variant for each of the plan's policies, under its name.
  // Throws harness::skip_row if no policy can run the row.
  [[nodiscard]] virtual std::vector<harness::trial> set_up(const tuning& contents, const heat_plan& plan,
                                                           const heat_context& context) const = 0;
};

struct heat_settings {
  std::size_t processes = 0;  // that confirm a winner
  std::uint32_t seed = 0;
  std::function<bool()> must_stop;  // asked before each heat
  // A user's code may crash, exit or hang. So during a heat this file, if one is named, says whose code ran last, and
  // SIGALRM ends the process when a launch takes longer than the limit.
  std::filesystem::path suspect_file;
  unsigned launch_limit_seconds = 0;
};

// What the suspect file says.
struct suspect {
  std::size_t tuning = 0;  // index into the files
  std::size_t row = 0;
  std::string policy;
};
suspect read_suspect(const std::filesystem::path& file);

// A process either searches or confirms, so that nothing about it can favour a policy twice. It ends early when a
// kernel's fault has spoiled it, and that policy is dropped. `code` has an entry for each file.
void run_heats(std::span<const std::filesystem::path> files, std::span<const policy_code* const> code,
               const heat_settings& settings);

}  // namespace lockstep::detail
