// The candidates of `lockstep tune FILE`: a user's benchmark, built once for each combination of some macros' values.
// The search knows a candidate as a policy, under a name such as "BLOCK=128 ITEMS=4". The default sets no macro.
#pragma once

#include <lockstep/harness/study.hpp>

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "tuning/batches.hpp"

namespace lockstep::detail {

// The default, and then every combination, with the last macro changing fastest. Each text is NAME=VALUE,VALUE,...
// Throws std::invalid_argument for a name or a value that cannot be given to nvcc.
policy_names macro_candidates(const std::vector<std::string>& varied);

// Such as -DBLOCK=128 and -DITEMS=4. Throws std::invalid_argument for what is not a candidate's name.
std::vector<std::string> macro_flags(const std::string& candidate);

std::filesystem::path candidate_library(const std::filesystem::path& folder, const std::string& candidate);

// The libraries in a folder. Each is loaded when it is first needed.
class macro_builds final : public policy_code {
 public:
  explicit macro_builds(std::filesystem::path folder) : folder_(std::move(folder)) {}

  [[nodiscard]] std::map<std::string, std::string> provenance() const override;

  // A macro may change the set-up too, such as a buffer's size or layout. So each candidate has its own buffers.
  [[nodiscard]] std::vector<harness::trial> set_up(const tuning& contents, const batch_plan& plan,
                                                   const batch_context& context) const override;

 private:
  struct attempt {
    harness::trial trial;  // with the one variant, which is unavailable if the set-up failed
    bool skips_row = false;
  };

  [[nodiscard]] attempt try_set_up(const std::string& candidate, const tuning& contents, std::size_t row,
                                   const batch_context& context) const;
  [[nodiscard]] harness::trial trial_of(const std::string& candidate, const tuned_file& source,
                                        const std::vector<std::string>& values, harness::workspace& memory) const;

  std::filesystem::path folder_;
  mutable std::map<std::string, std::vector<harness::study>> loaded_;
};

}  // namespace lockstep::detail
