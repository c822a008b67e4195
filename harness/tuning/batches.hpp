// One measuring process of `tune`. A batch times a few policies on one row, in interleaved rounds. The tuning's file is
// saved after each batch.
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
#include "tuning/successive_halving.hpp"

namespace lockstep::detail {

// This is not a std::runtime_error, because sample_variants would catch that as one variant's failure, and then record
// all the others as failed too.
struct kernel_fault : std::logic_error {
  kernel_fault(std::string faulted, const char* cause) : std::logic_error(cause), policy(std::move(faulted)) {}
  std::string policy;
};

// What the set-up of a batch may use.
struct batch_context {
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
  [[nodiscard]] virtual std::vector<harness::trial> set_up(const tuning& contents, const batch_plan& plan,
                                                           const batch_context& context) const = 0;
};

struct batch_settings {
  std::size_t processes = 0;  // that confirm a winner
  std::uint32_t seed = 0;
  std::function<bool()> must_stop;  // asked before each batch
  // A user's code may crash, exit or hang. So during a batch this file, if one is named, says which candidate is
  // running, and SIGALRM ends the process if a launch takes longer than the limit.
  std::filesystem::path running_file;
  unsigned launch_limit_seconds = 0;
};

// The contents of that file.
struct running_candidate {
  std::size_t tuning = 0;  // index into the files
  std::size_t row = 0;
  std::string policy;
};
running_candidate read_running_candidate(const std::filesystem::path& file);

// A process either searches or confirms, so that a bias of one process cannot both pick a winner and confirm it. It
// ends early after a kernel's fault, and that policy is dropped. `code` has an entry for each file.
void run_batches(std::span<const std::filesystem::path> files, std::span<const policy_code* const> code,
                 const batch_settings& settings);

}  // namespace lockstep::detail
