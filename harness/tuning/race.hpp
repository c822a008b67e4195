// Which policies get the next samples, and which have won. All of it follows from the samples so far, so a tuning goes
// on from its file as if it had never stopped.
#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tuning/tuning.hpp"

namespace lockstep::detail {

// One row, or with nothing the geometric mean of all.
using objective = std::optional<std::size_t>;

struct placing {
  std::string policy;
  double change = 0;  // the logarithm of its time over the baseline's
  double variance = 0;
};

// The policies that are left, without the baseline, fastest first. Every row has had its first heat.
std::vector<placing> ranking(const tuning& contents, objective goal);

// The fastest in the last stage. Nothing while the search goes on, or when it has lost the baseline or all the others.
std::optional<std::string> winner(const tuning& contents, objective goal);

struct heat_plan {
  bool confirms = false;
  std::size_t row = 0;
  policy_names policies;  // the baseline among them
  int rounds = 0;
};

// Nothing once `processes` heats have confirmed the winners at each size. A process confirms a row only once, and
// passes over those in `confirmed_here`.
std::optional<heat_plan> next_heat(const tuning& contents, std::size_t processes,
                                   const std::set<std::size_t>& confirmed_here = {});

// Adds the heat, and drops each policy that got no time in it.
void record_heat(tuning& contents, const heat_plan& plan, const measurement& heat);

// If that is the baseline of a file, another candidate takes its place.
void drop(tuning& contents, const std::string& policy, const dropped_policy& why);

void leave_out_row(tuning& contents, std::size_t row, const std::string& why);

// From 0 to 1, counting every stage and confirmation of a row alike.
double share_done(const tuning& contents, std::size_t processes);

}  // namespace lockstep::detail
