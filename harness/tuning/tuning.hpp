// The contents of a tuning file: one primitive with one choice of its settings, and every sample so far.
// docs/tuning.md describes the format.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "results/result.hpp"
#include "tuning/tuner.hpp"

namespace lockstep::detail {

struct dropped_policy {
  std::string reason;
  bool is_fault = false;  // a wrong output or a kernel's fault, which no policy may cause

  bool operator==(const dropped_policy&) const = default;
};

struct tuning {
  std::string primitive;
  choices chosen;
  flush cache = flush::nvbench;
  std::int64_t most_scratch = -1;  // in bytes; negative for no limit
  std::map<std::string, dropped_policy> dropped;
  // Both have the policies as variants, the default first, and the sizes as rows. A measurement is called a heat.
  result search;        // a row's heats are its stages, in order
  result confirmation;  // from other processes

  bool operator==(const tuning&) const = default;
};

// With nothing measured. `chosen` has every setting.
tuning blank_tuning(const tuner& subject, const choices& chosen, const std::vector<policy_names>& groups,
                    const std::vector<std::int64_t>& sizes);

// Such as "sort-I32-values-4": the primitive, the type, and the settings that are not at their defaults.
std::string tuning_name(const tuner& subject, const choices& chosen);

// That of its GPU, as a selector is given it: 90 for 9.0.
int capability_of(const tuning& contents);

std::string to_json(const tuning& contents);

// Both throw std::invalid_argument, naming the cause.
tuning tuning_from_json(std::string_view text);
void require_same_request(const tuning& held, const tuning& wanted);

}  // namespace lockstep::detail
