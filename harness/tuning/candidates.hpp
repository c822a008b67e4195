// A tuner's policies as code that can be called.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "building/cache.hpp"
#include "tuning/batches.hpp"
#include "tuning/tuner.hpp"

namespace lockstep::detail {

class candidates final : public policy_code {
 public:
  candidates(tuner subject, choices chosen, std::vector<policy_names> groups, std::string architecture);

  // Compiles what the cache lacks, for all the sets at once. A group that does not compile is tried policy by policy.
  // Throws when a default does not compile, or when `must_stop` says so.
  static void build(std::span<candidates> sets, const std::function<bool()>& must_stop = {});

  // After `build`: the policies that do not compile, each with nvcc's first error.
  [[nodiscard]] const std::map<std::string, std::string>& rejected() const { return rejected_; }

  [[nodiscard]] std::map<std::string, std::string> provenance() const override { return cache_provenance(); }

  // One trial, whose buffers all the policies share.
  [[nodiscard]] std::vector<harness::trial> set_up(const tuning& contents, const batch_plan& plan,
                                                   const batch_context& context) const override;

  // It is unavailable if it was not built, or if it refuses the query for its scratch.
  [[nodiscard]] harness::variant variant(const std::string& policy, const tuning_problem& problem,
                                         std::int64_t items) const;

 private:
  [[nodiscard]] cuda_source source_of(const policy_names& group) const;

  tuner subject_;
  choices chosen_;
  std::vector<policy_names> groups_;
  std::string architecture_;
  std::map<std::string, std::string> rejected_;
};

}  // namespace lockstep::detail
