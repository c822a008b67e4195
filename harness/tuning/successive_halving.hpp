// The search, by successive halving: each stage gives more samples to fewer policies. Every decision follows from the
// samples so far, so a tuning resumes from its file as if it had never stopped.
#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tuning/tuning.hpp"

namespace lockstep::detail {

// What to minimise: the time of one row or, if empty, the geometric mean of all rows.
using objective = std::optional<std::size_t>;

struct ranked_policy {
  std::string policy;
  double change = 0;  // the logarithm of its time over the baseline's
  double variance = 0;
};

// The policies that are left, without the baseline, fastest first. Every row has had its first batch.
std::vector<ranked_policy> ranking(const tuning& contents, objective goal);

// The fastest in the last stage. Nothing while the search goes on, or when it has lost the baseline or all the others.
std::optional<std::string> winner(const tuning& contents, objective goal);

struct batch_plan {
  bool confirms = false;
  std::size_t row = 0;
  policy_names policies;  // the baseline among them
  int rounds = 0;
};

// Nothing once `processes` batches have confirmed the winners at each size. A process confirms a row only once, and
// passes over those in `confirmed_here`.
std::optional<batch_plan> next_batch(const tuning& contents, std::size_t processes,
                                     const std::set<std::size_t>& confirmed_here = {});

// Adds the batch, and drops each policy that got no time in it.
void record_batch(tuning& contents, const batch_plan& plan, const measurement& batch);

// If that is the baseline of a file, another candidate takes its place.
void drop(tuning& contents, const std::string& policy, const dropped_policy& why);

void leave_out_row(tuning& contents, std::size_t row, const std::string& why);

// From 0 to 1, counting every stage and confirmation of a row alike.
double share_done(const tuning& contents, std::size_t processes);

}  // namespace lockstep::detail
